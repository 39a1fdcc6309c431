//! What the AVX2 kernel gains over candle's products, on one layer of the default model.
//!
//! `RAYON_NUM_THREADS=1 cargo bench -p bespeak-local --bench kernel`
//!
//! With `MISTRALRS_FORCE_AVX2=1`, candle acts as it does on a processor without VNNI.

// The kernel is private, so its source is compiled into this program.
#[cfg(target_arch = "x86_64")]
#[path = "../src/llama/avx2.rs"]
mod avx2;

use std::hint::black_box;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Device, Error, Module, Result, Tensor};
use cpu_time::ProcessTime;

const ROUNDS: usize = 9;
/// The outputs and inputs of each matrix in a layer of SmolLM2-1.7B. At 71 MB they outgrow the
/// processor's cache, as a model does.
const LAYER: [(usize, usize); 7] = [
    (2048, 2048),
    (2048, 2048),
    (2048, 2048),
    (2048, 2048),
    (8192, 2048),
    (8192, 2048),
    (2048, 8192),
];
/// A reply is read a token at a time, and a prompt in batches.
const BATCHES: [usize; 2] = [1, 96];

type Product = Box<dyn Module + Send + Sync>;
type Prepare = fn(&Tensor) -> Result<Product>;

const PRODUCTS: [(&str, Prepare); 3] = [
    ("the kernel", kernel),
    ("candle, Q8_0", quantised),
    ("candle, F32", floats),
];

fn main() -> Result<()> {
    candle_core::utils::with_threadpool(compare)
}

fn compare() -> Result<()> {
    let weights = LAYER.map(random).into_iter().collect::<Result<Vec<_>>>()?;
    let layers = PRODUCTS
        .iter()
        .map(|(_, prepare)| weights.iter().map(prepare).collect())
        .collect::<Result<Vec<Vec<_>>>>()?;

    for tokens in BATCHES {
        let inputs = LAYER.iter().map(|(_, width)| random((tokens, *width)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let exact = inputs[0].matmul(&weights[0].t()?)?;
        let mut times = PRODUCTS.map(|_| Vec::new());
        // candle rearranges its weights when it first uses them.
        for layer in &layers {
            milliseconds(layer, &inputs)?;
        }
        // Taking turns exposes all to the same noise.
        for _ in 0..ROUNDS {
            for (times, layer) in times.iter_mut().zip(&layers) {
                times.push(milliseconds(layer, &inputs)? / tokens as f64);
            }
        }

        println!("CPU ms a token, {tokens} at a time:");
        for (((name, _), mut times), layer) in PRODUCTS.iter().zip(times).zip(&layers) {
            times.sort_by(f64::total_cmp);
            let (low, median, high) = (times[0], times[ROUNDS / 2], times[ROUNDS - 1]);
            let error = 100.0 * relative_error(&layer[0].forward(&inputs[0])?, &exact)?;
            println!("  {name}: {median:.2} ({low:.2} to {high:.2}), off by {error:.2}%");
        }
    }
    Ok(())
}

fn kernel(weights: &Tensor) -> Result<Product> {
    #[cfg(target_arch = "x86_64")]
    if let Some(matrix) = avx2::Matrix::new(weights)? {
        return Ok(Box::new(matrix));
    }
    let shape = weights.shape();
    Err(Error::msg(format!("no kernel for {shape:?} on this CPU")))
}

fn quantised(weights: &Tensor) -> Result<Product> {
    let weights = QTensor::quantize(weights, GgmlDType::Q8_0)?;
    Ok(Box::new(QMatMul::from_qtensor(weights)?))
}

fn floats(weights: &Tensor) -> Result<Product> {
    Ok(Box::new(QMatMul::Tensor(weights.clone())))
}

fn random(shape: (usize, usize)) -> Result<Tensor> {
    Tensor::randn(0_f32, 1.0, shape, &Device::Cpu)
}

fn milliseconds(layer: &[Product], inputs: &[Tensor]) -> Result<f64> {
    let start = ProcessTime::now();
    for (product, input) in layer.iter().zip(inputs) {
        black_box(product.forward(input)?);
    }
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

fn relative_error(values: &Tensor, exact: &Tensor) -> Result<f32> {
    ((values - exact)?.norm()? / exact.norm()?)?.to_scalar()
}
