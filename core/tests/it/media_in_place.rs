//! Media is sent from where the caller has it, and copied only to be stored.

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Media, MediaKind};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Result, Stack, service};

use crate::support::{Notebook, lines, note, say, stored};

#[service]
trait Camera {
    fn watch(
        &self,
        #[memory_id] id: &str,
        #[user_name] name: &str,
        message: &str,
        #[media] frames: &[Media<'_>],
    ) -> Result<String>;

    fn glance(&self, message: &str, #[media] frame: Media<'_>) -> Result<String>;
}

static PIXELS: [u8; 30_000] = [7; 30_000];
const FRAME: Media<'_> = Media::bytes(MediaKind::Image, "image/jpeg", &PIXELS);

fn camera<'a>(model: &'a ScriptedModel, store: &'a FixedStore<512>) -> impl Camera + 'a {
    let builder = CameraService::builder(model).tools(Notebook::default());
    let builder = builder.memory(Memory::inline(store)).buffer(Stack::<768>);
    builder.build_inline().unwrap()
}

#[test]
fn a_call_without_memory_needs_no_room_for_its_frame() {
    let (model, store) = (ScriptedModel::new(["A cat."]), FixedStore::new());
    assert_eq!(
        camera(&model, &store).glance("Who?", FRAME).unwrap(),
        "A cat."
    );
    let request = model.last_request();
    assert!(request.messages()[0].view().media().eq([FRAME]));
}

#[test]
fn a_frame_that_must_be_stored_and_cannot_fails_before_the_model_is_asked() {
    let (model, store) = (ScriptedModel::new(["Unused."]), FixedStore::new());
    let error = camera(&model, &store).watch("a", "Ada", "Who?", &[FRAME]);
    insta::assert_snapshot!(format!("{:?}", error.unwrap_err()), @r"BufferFull: media needs room unless it is sent `without_history()`: this turn does not fit in 768 bytes: enlarge the buffer or the transcript_bytes limit");
    assert!(model.requests().is_empty());
}

#[test]
fn each_request_of_the_turn_has_all_media_in_order_and_history_only_what_is_kept() {
    let too_long = ScriptedReply::error(ErrorKind::ContextTooLong, "too long");
    let model = ScriptedModel::new([say("Dark."), note("cat"), too_long, say("A cat.")]);
    let store = FixedStore::new();
    let camera = camera(&model, &store);
    let plan = Media::url(MediaKind::Pdf, "https://example.com/plan.pdf");
    let frame = FRAME.without_history();
    camera.watch("a", "Ada", "", &[frame]).unwrap();
    camera
        .watch("a", "Ada", "Who?", &[frame, plan, frame])
        .unwrap();

    let sent = model
        .requests()
        .into_iter()
        .map(|each| lines(each.messages()));
    let shown: Vec<_> = sent.chain([stored(&Memory::inline(&store), "a")]).collect();
    insta::assert_snapshot!(shown.join("\n\n"), @r#"
    [user Ada] <image image/jpeg> 30000 bytes [image]

    [user Ada] [image]
    [assistant] Dark.
    [user Ada] <image image/jpeg> 30000 bytes <pdf> https://example.com/plan.pdf <image image/jpeg> 30000 bytes Who?

    [user Ada] [image]
    [assistant] Dark.
    [user Ada] <image image/jpeg> 30000 bytes <pdf> https://example.com/plan.pdf <image image/jpeg> 30000 bytes Who?
    [assistant] <call note call_2_1> {"text":"cat"}
    [tool] <result note call_2_1> noted cat

    [user Ada] <image image/jpeg> 30000 bytes <pdf> https://example.com/plan.pdf <image image/jpeg> 30000 bytes Who?
    [assistant] <call note call_2_1> {"text":"cat"}
    [tool] <result note call_2_1> noted cat

    [user Ada] [image]
    [assistant] Dark.
    [user Ada] <pdf> https://example.com/plan.pdf Who?
    [assistant] <call note call_2_1> {"text":"cat"}
    [tool] <result note call_2_1> noted cat
    [assistant] A cat.
    "#);
}
