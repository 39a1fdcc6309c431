//! A linear layer whose weights are quantised to eight bits as they load.

use bespeak::Result;
use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Module, Tensor};

use crate::error::Computed;
use crate::weights::Weights;

pub(super) struct Linear {
    matrix: Box<dyn Module + Send + Sync>,
    bias: Option<Tensor>,
}

impl Linear {
    /// `shape` is outputs by inputs.
    pub(super) fn load(weights: &Weights, name: &str, shape: [usize; 2]) -> Result<Self> {
        let matrix = weights.stored(&format!("{name}.weight"), &shape)?;
        let bias = format!("{name}.bias");
        Ok(Self {
            matrix: quantise(&matrix).computed()?,
            bias: (weights.contains(&bias))
                .then(|| weights.floats(&bias, &shape[..1]))
                .transpose()?,
        })
    }
}

fn quantise(matrix: &Tensor) -> candle_core::Result<Box<dyn Module + Send + Sync>> {
    #[cfg(target_arch = "x86_64")]
    if let Some(matrix) = super::avx2::Matrix::new(matrix)? {
        return Ok(Box::new(matrix));
    }
    let format = GgmlDType::Q8_0;
    Ok(if matrix.dim(1)?.is_multiple_of(format.block_size()) {
        Box::new(QMatMul::from_qtensor(QTensor::quantize(matrix, format)?)?)
    } else {
        Box::new(QMatMul::Tensor(matrix.to_dtype(DType::F32)?))
    })
}

impl Module for Linear {
    fn forward(&self, input: &Tensor) -> candle_core::Result<Tensor> {
        let output = self.matrix.forward(input)?;
        match &self.bias {
            Some(bias) => output.broadcast_add(bias),
            None => Ok(output),
        }
    }
}
