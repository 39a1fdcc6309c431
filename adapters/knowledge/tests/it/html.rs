use bespeak_knowledge::Readers;
use insta::assert_snapshot;

use crate::scratch::{read, read_with};

#[test]
fn a_page_gives_its_structure_and_none_of_its_code() {
    let page = r#"<!doctype html><title>Desk &amp; shop</title>
        <style>p { color: red }</style><script>if (a < b) write("<p>tracker</p>")</script>
        <nav><nav>Home</nav>About</nav><svg><title>icon</title></svg><!-- draft -->
        <h2>Fees <a href=#fees>¶</a></h2>
        <p>Sto&shy;rage is <b>free</b>&nbsp;for
           10<sup>2</sup> days.<br># Not a heading<img src="data:image/png;base64,AAAA" alt="A map">
        <ol start=3><li><p>Show an ID<ul><li>with a photo</ul><li>Sign</ol>
        <pre>  let a;
  ```</pre>
        <table><caption>Rates</caption>
          <tr><th>Item<th colspan=2>Fee
          <tr><th rowspan=2>Bicycle<td>day<td>2 | 3
          <tr><td><p>week<p>or more<td>9
        </table>
        <table><tr><td><h3>Layout</h3><td>is no table</table>"#;
    assert_snapshot!(read("a.HTM", page), @r"
    # Desk & shop

    ## Fees

    Storage is free for 10^2 days.
    \# Not a heading A map

    3. Show an ID
      - with a photo
    4. Sign

    ````
      let a;
      ```
    ````

    Rates

    | Item | Fee |  |
    |---|---|---|
    | Bicycle | day | 2 \| 3 |
    | Bicycle | week or more | 9 |

    ### Layout

    is no table
    ");
}

#[test]
fn an_element_that_is_never_closed_hides_no_text() {
    for page in [
        "<nav><p>Open",
        "<script src='a.js'/><p>Open",
        "<table><td>Open",
        "<p>Open<script>a",
    ] {
        assert_eq!(read("a.html", page), "Open", "{page}");
    }
}

#[test]
fn a_page_may_name_its_encoding() {
    assert_eq!(
        read("a.html", b"<meta charset=gbk>\xD3\xEA\xC9\xA1"),
        "雨伞"
    );
    let older = b"<META HTTP-EQUIV='Content-Type' CONTENT='text/html; CHARSET=iso-8859-1'>Caf\xE9";
    assert_eq!(read("a.html", older), "Café");
    assert_snapshot!(read("a.html", "<meta charset=latin1>Café"), @"a.html is said to be in windows-1252, but is valid UTF-8 too; name the right one for this file with `Readers::with_encoding`");
}

#[test]
fn depth_costs_nothing_and_what_cannot_be_read_is_named() {
    assert_eq!(read("a.html", "<div><b>".repeat(50_000) + "Deep"), "Deep");
    let spans = "<table><tr>".to_owned()
        + &"<td colspan=999 rowspan=999>x".repeat(9)
        + &"<tr><td>y".repeat(999);
    let errors = [
        read(
            "app.html",
            "<title>App</title><div id=root></div><script>go()</script>",
        ),
        read("deep.html", "<table><td>".repeat(200)),
        read_with(&Readers::new().with_max_bytes(1 << 20), "spans.html", spans),
    ];
    assert_snapshot!(errors.join("\n"), @r"
    app.html holds no text
    deep.html is damaged: its tables are nested more than 100 deep
    spans.html is too large: what it unpacks to crosses the limit of `Readers::with_max_bytes`
    ");
}
