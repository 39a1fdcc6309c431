mod chip;
mod fixture;
mod power;

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::testing::check_store;
use bespeak::{ErrorKind, Result};
use bespeak_embedded::FlashStore;
use embedded_storage::nor_flash::NorFlash;
use insta::assert_snapshot;

use chip::Chip;

/// Like the flash inside an nRF52, with smaller pages.
type Small = Chip<1, 4, 256>;

type History<F> = Memory<FlashStore<F>>;

fn open<F: NorFlash + Clone>(chip: &F) -> History<F> {
    let store = FlashStore::open(chip.clone(), 0..chip.capacity() as u32).unwrap();
    Memory::inline(store).last_messages(usize::MAX)
}

fn say(history: &History<impl NorFlash>, id: &str, text: &str) -> Result<()> {
    history.seed(id, &[Message::user(text), Message::assistant("ok")])
}

/// What the user said in each turn, oldest first.
fn said(history: &History<impl NorFlash>, id: &str) -> Vec<String> {
    let messages = history.messages(id).unwrap();
    let questions = messages.iter().step_by(2);
    questions.map(|message| message.text().into()).collect()
}

fn open_error(chip: &Small, region: std::ops::Range<u32>) -> String {
    format!("{:?}", FlashStore::open(chip.clone(), region).unwrap_err())
}

#[test]
fn it_keeps_the_contract_of_a_store() -> Result<()> {
    let (small, large) = (Small::blank(2048), Chip::<4, 8, 4096>::blank(4 << 20));
    check_store(open(&small).store())?;
    check_store(open(&large).store())
}

#[test]
fn conversations_survive_a_restart() {
    let chip = Small::blank(2048);
    for (id, text) in [("a", "1"), ("ab", "2"), ("", "3"), ("a", "4")] {
        say(&open(&chip), id, text).unwrap();
    }
    let history = open(&chip);
    assert_eq!(said(&history, "a"), ["1", "4"]);
    assert_eq!(said(&history, "ab"), ["2"]);
    assert_eq!(said(&history, ""), ["3"]);
    assert_eq!(said(&history.last_messages(2), "a"), ["4"]);
}

#[test]
fn a_restart_goes_on_in_the_same_page() {
    let chip = Chip::<1, 4, 4096>::blank(8192);
    for _ in 0..20 {
        say(&open(&chip), "a", "hello").unwrap();
    }
    assert_eq!(chip.cells().erasures, [1, 0]);
}

#[test]
fn clearing_lasts_and_spares_the_others() {
    let chip = Small::blank(2048);
    let history = open(&chip);
    say(&history, "a", "old").unwrap();
    say(&history, "b", "kept").unwrap();
    history.clear("a").unwrap();

    let work = chip.cells().work;
    history.clear("a").unwrap();
    history.clear("nobody").unwrap();
    assert_eq!(chip.cells().work, work, "nothing to clear, nothing written");

    say(&history, "a", "new").unwrap();
    assert_eq!(said(&open(&chip), "a"), ["new"]);
    assert_eq!(said(&open(&chip), "b"), ["kept"]);
}

#[test]
fn the_oldest_turns_make_room_and_pages_wear_evenly() {
    let chip = Small::blank(8 * 256);
    let history = open(&chip);
    let texts: Vec<_> = (0..1000).map(|number| format!("{number:03}")).collect();
    for (count, text) in (1..).zip(&texts) {
        say(&history, "a", text).unwrap();
        let kept = said(&history, "a");
        assert!(texts[..count].ends_with(&kept));
        // Seven pages of 216 bytes are always whole, and a record takes 52.
        assert!(kept.len() >= count.min(7 * 216 / 52));
    }
    let erasures = chip.cells().erasures.clone();
    let (least, most) = (erasures.iter().min(), erasures.iter().max());
    assert!(most.unwrap() - least.unwrap() <= 1, "{erasures:?}");
}

#[test]
fn a_turn_may_fill_all_pages_but_one() {
    let chip = Small::blank(4 * 256);
    let history = open(&chip);
    let mut len = 0;
    let error = loop {
        let text = "x".repeat(len);
        match say(&history, "a", &text) {
            Ok(()) => assert_eq!(said(&open(&chip), "a").last(), Some(&text)),
            Err(error) => break error,
        }
        len += 1;
    };
    assert_eq!(error.kind(), ErrorKind::Store);
    assert_snapshot!(error, @"a turn of 625 bytes does not fit in flash that holds 648 with headers");
    assert_eq!(said(&history, "a").last().unwrap().len(), len - 1);
}

#[test]
fn nothing_outside_the_region_is_touched() {
    let chip = Small::holding(vec![7; 2048]);
    let history = Memory::inline(FlashStore::open(chip.clone(), 512..1280).unwrap());
    for _ in 0..100 {
        say(&history, "a", "hello").unwrap();
    }
    let bytes = &chip.cells().bytes;
    assert!(bytes[..512].iter().chain(&bytes[1280..]).all(|&b| b == 7));
}

#[test]
fn a_region_must_be_whole_pages() {
    let chip = Small::blank(1024);
    let errors = [0..2048, 0..600, 128..640, 0..256].map(|region| open_error(&chip, region));
    assert_snapshot!(errors.join("\n"), @r"
    Config: the flash region 0..2048 ends beyond the flash; a page is 256 bytes
    Config: the flash region 0..600 is not whole pages; a page is 256 bytes
    Config: the flash region 128..640 is not whole pages; a page is 256 bytes
    Config: the flash region 0..256 has fewer than two pages; a page is 256 bytes
    ");
}

#[test]
fn history_of_another_region_is_refused_until_formatted() {
    let chip = Small::blank(1024);
    say(&open(&chip), "a", "a secret").unwrap();
    assert_snapshot!(
        open_error(&chip, 0..768),
        @"Store: the history in flash is for another region, of 4 pages of 256 bytes: restore that, or format"
    );
    assert_eq!(said(&open(&chip), "a"), ["a secret"]);

    FlashStore::format(chip.clone(), 0..768).unwrap();
    assert!(chip.cells().bytes.iter().all(|&byte| byte == 0xff));
}

#[test]
fn a_worn_cell_is_an_error_and_loses_nothing() {
    let chip = Small::blank(1024);
    let history = open(&chip);
    say(&history, "a", "first").unwrap();
    chip.cells().worn = Some(120);
    let error = say(&history, "a", "second").unwrap_err();
    assert_snapshot!(error, @"the flash at 96 did not keep what was written; it may be worn out");
    say(&history, "a", "third").unwrap();
    assert_eq!(said(&open(&chip), "a"), ["first", "third"]);
}

#[test]
fn no_flipped_bit_alters_a_turn_or_leaves_a_hole() {
    let chip = Small::blank(1024);
    let texts: Vec<_> = (0..10).map(|number| format!("turn {number}")).collect();
    for text in &texts {
        say(&open(&chip), "a", text).unwrap();
    }
    for address in 0..1024 {
        let damaged = chip.twin();
        damaged.cells().bytes[address] ^= 1 << (address % 8);
        let history = open(&damaged);
        let kept = said(&history, "a");
        assert!(kept.is_empty() || texts.windows(kept.len()).any(|run| run == kept));

        say(&history, "a", "later").unwrap();
        assert_eq!(said(&open(&damaged), "a").last().unwrap(), "later");
    }
}

#[test]
fn text_that_imitates_a_record_is_never_read_as_one() {
    // A record that is all ASCII, so that it can be a message. Its checksums rarely are.
    let is_text = |record: &Vec<u8>| record.is_ascii();
    let forgery = (0..).map(second_record).find(is_text).unwrap();
    let forgery = String::from_utf8(forgery).unwrap();

    // At one of these offsets it lands on the position that the oldest record points to.
    for offset in 0..216 {
        let history = open(&Small::blank(768));
        for _ in 0..5 {
            say(&history, "b", &"x".repeat(80)).unwrap();
        }
        say(&history, "b", &(" ".repeat(offset) + &forgery)).unwrap();
        assert_eq!(said(&history, "victim"), [""; 0]);
    }
}

fn second_record(number: u32) -> Vec<u8> {
    let chip = Small::blank(512);
    let history = open(&chip);
    say(&history, "b", "filler").unwrap();
    say(&history, "victim", &format!("{number:07}")).unwrap();
    chip.cells().bytes[40 + 56..][..56].to_vec()
}
