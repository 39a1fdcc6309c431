//! PDFs that are made to order.

use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};

/// Its pages can use the fonts `/Plain`, `/Bold` and `/Coded`, whose codes stand for no letters, the
/// picture `/Photo`, and the form `/Form`.
pub(super) struct Made {
    pub(super) document: Document,
    pub(super) pages: Vec<ObjectId>,
    pub(super) form: ObjectId,
}

impl Made {
    pub(super) fn new(pages: &[&str]) -> Self {
        let mut document = Document::with_version("1.5");
        let font = |name: &str| dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => name, "Encoding" => "WinAnsiEncoding" };
        let mut coded = font("Coded");
        coded.set("Subtype", "Type3");
        let names = vec![97.into(), "g17".into(), "g18".into()];
        coded.set("Encoding", dictionary! { "Differences" => names });
        let fonts = dictionary! { "Plain" => font("Helvetica"), "Bold" => font("Helvetica-Bold"), "Coded" => coded };
        let photo = dictionary! { "Subtype" => "Image", "Width" => 1, "Height" => 1 };
        let photo = document.add_object(Stream::new(photo, vec![0]));
        let form = document.add_object(stream(""));
        let resources = dictionary! { "Font" => fonts, "XObject" => dictionary! { "Photo" => photo, "Form" => form } };

        let tree = document.new_object_id();
        let pages = pages.iter().map(|instructions| {
            let contents = document.add_object(stream(instructions));
            document.add_object(
                dictionary! { "Type" => "Page", "Parent" => tree, "Contents" => contents },
            )
        });
        let pages: Vec<_> = pages.collect();
        let kids: Vec<Object> = pages.iter().map(|&page| page.into()).collect();
        let node = dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids, "Resources" => resources };
        document.set_object(tree, node);
        let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
        document.trailer.set("Root", catalog);
        Self {
            document,
            pages,
            form,
        }
    }

    pub(super) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(super) fn bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.document.save_to(&mut bytes).unwrap();
        bytes
    }
}

pub(super) fn stream(text: &str) -> Stream {
    let mut stream = Stream::new(Dictionary::new(), text.into());
    stream.compress().unwrap();
    stream
}

/// Instructions that show each text at its `x` and `y`, in ten points.
pub(super) fn placed(texts: &[(u32, u32, &str)]) -> String {
    let shown = texts
        .iter()
        .map(|(x, y, text)| format!("BT /Plain 10 Tf {x} {y} Td ({text}) Tj ET\n"));
    shown.collect()
}
