//! Word documents: a zip archive of XML parts.

mod body;
mod numbering;
mod package;
mod styles;

use body::Body;
use numbering::Numbering;
use package::Package;
use styles::Styles;

use super::Budget;
use crate::Document;
use crate::ingest::read::{Contents, Fault};
use crate::ingest::tidy;

pub(in crate::ingest) fn read(file: &Contents) -> Result<Document, Fault> {
    let budget = Budget::new(file);
    let mut package = Package::open(file.bytes(), &budget)?;
    let main = package.main_part()?;
    let folder = main.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut beside = |name| package.optional_part(&format!("{folder}/{name}.xml"));

    let styles = Styles::read(&beside("styles")?)?;
    let numbering = Numbering::read(&beside("numbering")?)?;
    let mut body = Body::new(styles, numbering, &budget);
    for name in ["footnotes", "endnotes"] {
        body.read_notes(&beside(name)?)?;
    }
    let has_embedded_part = body.read(&package.part(&main)?)?;

    let (title, text) = body.finish()?;
    let document = Document::titled(file.id().into(), title.as_deref(), tidy(&text));
    Ok(match has_embedded_part {
        true => document.with_warning("a document that is embedded in it was not read"),
        false => document,
    })
}
