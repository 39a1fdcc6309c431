//! Reads safetensors files one tensor at a time, so a model never sits in memory twice.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bespeak::Result;
use candle_core::{DType, Device, Tensor};
use safetensors::tensor::Metadata;
use serde::Deserialize;

use crate::Source;
use crate::error::{Computed, unreadable, unusable};

const SINGLE_FILE: &str = "model.safetensors";
const INDEX_FILE: &str = "model.safetensors.index.json";

pub(crate) struct Weights {
    shards: Vec<Shard>,
}

#[derive(Deserialize)]
struct Index {
    weight_map: HashMap<String, String>,
}

impl Weights {
    pub(crate) fn open(source: &Source) -> Result<Self> {
        let paths = if let Some(path) = source.optional(SINGLE_FILE)? {
            vec![path]
        } else if let Some(index) = source.optional_json::<Index>(INDEX_FILE)? {
            let files: BTreeSet<String> = index.weight_map.into_values().collect();
            let paths = files.iter().map(|file| source.file(file));
            paths.collect::<Result<_>>()?
        } else {
            let wanted = "model.safetensors (GGUF, ONNX and PyTorch weights are not supported)";
            return Err(source.lacks(wanted));
        };
        let shards = paths
            .iter()
            .map(|path| Shard::open(path).map_err(|error| unreadable(path, error)))
            .collect::<Result<_>>()?;
        Ok(Self { shards })
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        let holds = |shard: &Shard| shard.header.info(name).is_some();
        self.shards.iter().any(holds)
    }

    /// The tensor in the precision it was stored in.
    pub(crate) fn stored(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let (shard, info) = self
            .shards
            .iter()
            .find_map(|shard| Some((shard, shard.header.info(name)?)))
            .ok_or_else(|| unusable(format_args!("the weights have no tensor `{name}`")))?;
        let dtype = match info.dtype {
            safetensors::Dtype::BF16 => DType::BF16,
            safetensors::Dtype::F16 => DType::F16,
            safetensors::Dtype::F32 => DType::F32,
            other => {
                return Err(unusable(format_args!(
                    "`{name}` is stored as {other}; only BF16, F16 and F32 weights are supported"
                )));
            }
        };
        if info.shape != shape {
            return Err(unusable(format_args!(
                "`{name}` has the shape {:?}, but config.json implies {shape:?}",
                info.shape
            )));
        }
        let bytes = shard
            .read(info.data_offsets)
            .map_err(|error| unreadable(&shard.path, error))?;
        Tensor::from_raw_buffer(&bytes, dtype, shape, &Device::Cpu).computed()
    }

    pub(crate) fn floats(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.stored(name, shape)?.to_dtype(DType::F32).computed()
    }
}

struct Shard {
    path: PathBuf,
    header: Metadata,
    data_start: u64,
}

impl Shard {
    fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let data_start = length.saturating_add(8);
        if data_start > size {
            return Err(io::Error::other(
                "it is not a safetensors file (a Git LFS pointer, perhaps)",
            ));
        }
        let header: Metadata = serde_json::from_reader(io::BufReader::new(file.take(length)))?;
        let expected = data_start.saturating_add(header.data_len() as u64);
        if size != expected {
            return Err(io::Error::other(format!(
                "it has {size} bytes, but its header describes {expected}"
            )));
        }
        Ok(Self {
            path: path.to_owned(),
            header,
            data_start,
        })
    }

    fn read(&self, (start, end): (usize, usize)) -> io::Result<Vec<u8>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        let mut bytes = vec![0; end - start];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
