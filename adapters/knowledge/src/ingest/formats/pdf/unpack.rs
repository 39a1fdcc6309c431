//! Decrypting and inflating a file within the budget, and dropping its pictures.

use std::cell::Cell;
use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use hayro_font::hayro_syntax::Pdf;
use hayro_font::hayro_syntax::object::ObjectIdentifier;
use lopdf::xref::XrefType;
use lopdf::{DecompressError, Document, Error, LoadOptions, Object, ObjectId, Stream, dictionary};

use crate::ingest::formats::Budget;
use crate::ingest::read::Fault;

/// Parsed objects take many times the room of their text, so one stream of them may take only this
/// share of the limit.
pub(super) const PARSED_SHARE: usize = 16;

thread_local! {
    /// How much text of compressed objects may still be parsed, or `None` if there was more. The
    /// filter that lopdf calls can capture nothing.
    static OBJECT_BYTES: Cell<Option<usize>> = const { Cell::new(None) };
}

/// A copy of the file in which nothing is compressed or encrypted, and the ids of its pages.
pub(super) fn unpack(bytes: &[u8], budget: &Budget) -> Result<(Pdf, Vec<ObjectIdentifier>), Fault> {
    let open = |rebuild_index| {
        let document = load(bytes, rebuild_index, budget)?;
        Ok((pages(&document, budget)?, document))
    };
    // The index of a file's objects can be wrong while the objects are whole.
    let (pages, mut document) = match open(false) {
        Err(Fault::Damaged(_)) => open(true)?,
        opened => opened?,
    };
    for object in document.objects.values_mut() {
        if let Object::Stream(stream) = object {
            inflate(stream, budget)?;
        }
    }
    drop_reference_chains(&mut document);
    replace_page_tree(&mut document);

    let mut plain = Vec::new();
    document.reference_table.cross_reference_type = XrefType::CrossReferenceStream;
    document.save_to(&mut plain).map_err(Fault::damaged)?;
    let pdf = Pdf::new(plain).map_err(|_| Fault::damaged("its objects cannot be read"))?;
    Ok((pdf, pages))
}

fn load(bytes: &[u8], rebuild_index: bool, budget: &Budget) -> Result<Document, Fault> {
    OBJECT_BYTES.set(Some(budget.left() / 4));
    let options = LoadOptions {
        force_reconstruct: rebuild_index,
        filter: Some(count_compressed_objects),
        max_decompressed_size: Some(budget.left() / PARSED_SHARE),
        ..LoadOptions::default()
    };
    let document = Document::load_mem_with_options(bytes, options);
    OBJECT_BYTES.get().ok_or(Budget::SPENT)?;
    match document {
        // A file that only restricts printing or copying has been decrypted by now.
        Ok(document) if document.trailer.has(b"Encrypt") => Err(Fault::Encrypted),
        Ok(document) => Ok(document),
        Err(Error::InvalidPassword | Error::Decryption(_)) => Err(Fault::Encrypted),
        Err(error) if is_over_limit(&error) => Err(Budget::SPENT),
        Err(_) if !bytes.windows(5).take(1024).any(|start| start == b"%PDF-") => {
            Err(Fault::damaged("it does not start as a PDF does"))
        }
        Err(_) => Err(Fault::damaged("its structure is cut off or broken")),
    }
}

/// lopdf limits each stream of compressed objects, but not how many there are.
fn count_compressed_objects(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    if let Object::Stream(stream) = &*object
        && stream.dict.has_type(b"ObjStm")
    {
        let left = OBJECT_BYTES.take()?;
        OBJECT_BYTES.set(match stream.get_plain_content_with_limit(left) {
            Ok(text) => left.checked_sub(text.len()),
            Err(error) => (!is_over_limit(&error)).then_some(left),
        });
        OBJECT_BYTES.get()?;
    }
    Some((id, object.clone()))
}

fn is_over_limit(error: &Error) -> bool {
    matches!(
        error,
        Error::Decompress(DecompressError::MemoryLimitExceeded { .. })
    )
}

fn pages(document: &Document, budget: &Budget) -> Result<Vec<ObjectIdentifier>, Fault> {
    let mut pages = Vec::new();
    for (number, generation) in document.page_iter() {
        budget.spend(size_of::<ObjectIdentifier>())?;
        pages.push(ObjectIdentifier::new(number as _, generation.into()));
    }
    let tree = document
        .catalog()
        .and_then(|catalog| document.get_dict_in_dict(catalog, b"Pages"));
    let count = tree.and_then(|tree| tree.get_deref(b"Count", document)?.as_i64());
    match (pages.len(), count) {
        (0, _) => Err(Fault::damaged("none of its pages can be found")),
        (found, Ok(count)) if count > found as i64 => Err(Fault::damaged(format_args!(
            "only {found} of its {count} pages can be found"
        ))),
        _ => Ok(pages),
    }
}

fn inflate(stream: &mut Stream, budget: &Budget) -> Result<(), Fault> {
    let dict = &stream.dict;
    let is_picture = dict.has(b"Width") && dict.has(b"Height");
    let unused: [&[u8]; 4] = [b"EmbeddedFile", b"Metadata", b"ObjStm", b"XRef"];
    if is_picture || unused.iter().any(|name| dict.has_type(name)) {
        stream.set_plain_content(Vec::new());
        return Ok(());
    }
    let content = match stream.get_plain_content_with_limit(budget.left()) {
        Err(error) if is_over_limit(&error) => return Err(Budget::SPENT),
        Ok(content) if !is_corrupt(stream, content.len()) => content,
        _ => return Err(Fault::damaged("some of its compressed data is corrupt")),
    };
    budget.spend(content.len())?;
    stream.set_plain_content(content);
    // To hayro this is another name for the filter.
    stream.dict.remove(b"F");
    Ok(())
}

/// lopdf gives as much as it could inflate, and only logs the failure.
fn is_corrupt(stream: &Stream, inflated: usize) -> bool {
    if !stream
        .filters()
        .is_ok_and(|filters| filters == [b"FlateDecode"])
    {
        return false;
    }
    let mut data = ZlibDecoder::new(stream.content.as_slice()).take(inflated as u64 * 2 + 1024);
    // Some programs leave out the checksum at the end, and every viewer accepts that.
    io::copy(&mut data, &mut io::sink()).is_err_and(|e| e.kind() != io::ErrorKind::UnexpectedEof)
}

/// hayro follows a reference to a reference by recursion, and lopdf gives up on a long chain.
fn drop_reference_chains(document: &mut Document) {
    let objects = document.objects.iter();
    let endless = objects.filter(|(_, object)| document.dereference(object).is_err());
    for id in endless.map(|(id, _)| *id).collect::<Vec<_>>() {
        document.objects.remove(&id);
    }
}

/// hayro walks the tree of pages when it opens a file, and lopdf has done so within limits.
fn replace_page_tree(document: &mut Document) {
    let page = document.add_object(dictionary! { "Type" => "Page" });
    let kids = vec![Object::Reference(page)];
    let tree = document.add_object(dictionary! { "Type" => "Pages", "Kids" => kids, "Count" => 1 });
    let catalog = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
    document.trailer = dictionary! { "Root" => catalog };
}
