//! The product of activations and eight-bit weights, for processors with AVX2.
//!
//! candle has tiled Q8_0 kernels for NEON and VNNI, but on plain AVX2 it takes one dot product
//! at a time. This keeps Q8_0's precision (32 weights share a 16-bit scale) and interleaves 16
//! rows, so that each weight that is loaded serves several tokens and no sum crosses lanes.

use std::arch::x86_64::__m256i;
use std::array;

use candle_core::{DType, Device, Module, Result, Tensor};
use pulp::cast;
use pulp::x86::V3;
use rayon::prelude::*;

/// Inputs that share a scale.
const BLOCK: usize = 32;
/// Outputs that one vector holds.
const LANES: usize = 8;
/// Outputs that are computed together.
const ROWS: usize = 2 * LANES;
/// Tokens that are computed together: their sums fill half of the registers.
const TOKENS: usize = 4;

pub(super) struct Matrix {
    simd: V3,
    /// Each strip is `ROWS` rows of the matrix.
    strips: Vec<Vec<Tile>>,
}

/// `ROWS` by `BLOCK` weights.
#[repr(C, align(32))]
struct Tile {
    /// The upper half of each row's `f32` scale.
    scales: [[u16; LANES]; 2],
    /// For each pair of inputs, each row's two weights.
    pairs: [[[[i8; 2]; LANES]; 2]; BLOCK / 2],
}

/// `BLOCK` activations of one token.
struct Block {
    scale: f32,
    pairs: [[i16; 2]; BLOCK / 2],
}

impl Matrix {
    /// `None` when the processor or the shape does not suit.
    pub(super) fn new(matrix: &Tensor) -> Result<Option<Self>> {
        let (outputs, inputs) = matrix.dims2()?;
        let fits = outputs.is_multiple_of(ROWS) && inputs.is_multiple_of(BLOCK);
        let Some(simd) = V3::try_new().filter(|_| fits) else {
            return Ok(None);
        };
        let strip = |index| {
            let rows = matrix.narrow(0, index * ROWS, ROWS)?.to_dtype(DType::F32)?;
            let rows = rows.flatten_all()?.to_vec1::<f32>()?;
            let (blocks, width) = (rows.as_chunks::<BLOCK>().0, inputs / BLOCK);
            let tile = |column| {
                let rows = array::from_fn(|row| &blocks[row * width + column]);
                simd.vectorize(
                    #[inline(always)]
                    || Tile::new(rows),
                )
            };
            Ok((0..width).map(tile).collect())
        };
        let strips = (0..outputs / ROWS).into_par_iter().map(strip);
        let strips = strips.collect::<Result<_>>()?;
        Ok(Some(Self { simd, strips }))
    }
}

impl Module for Matrix {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        let (tokens, inputs) = input.dims2()?;
        let input = input.flatten_all()?.to_vec1::<f32>()?;
        let block = |values| {
            self.simd.vectorize(
                #[inline(always)]
                || Block::new(values),
            )
        };
        let blocks: Vec<Block> = input.as_chunks().0.iter().map(block).collect();
        let rows: Vec<&[Block]> = blocks.chunks(inputs / BLOCK).collect();

        let mut output = vec![[0.0; ROWS]; self.strips.len() * tokens];
        let strips = output.par_chunks_mut(tokens).zip(&self.strips);
        strips.for_each(|(output, strip)| {
            for (output, rows) in output.chunks_mut(TOKENS).zip(rows.chunks(TOKENS)) {
                match *rows {
                    [a] => multiply(self.simd, strip, [a], output),
                    [a, b] => multiply(self.simd, strip, [a, b], output),
                    [a, b, c] => multiply(self.simd, strip, [a, b, c], output),
                    [a, b, c, d] => multiply(self.simd, strip, [a, b, c, d], output),
                    _ => unreachable!("a chunk has one to four rows"),
                }
            }
        });
        Tensor::from_vec(output.into_flattened(), ((), tokens, ROWS), &Device::Cpu)?
            .transpose(0, 1)?
            .reshape((tokens, ()))
    }
}

/// Writes the product of one strip and `N` tokens to `output`.
fn multiply<const N: usize>(
    simd: V3,
    strip: &[Tile],
    tokens: [&[Block]; N],
    output: &mut [[f32; ROWS]],
) {
    let V3 { avx, avx2, fma, .. } = simd;
    simd.vectorize(
        #[inline(always)]
        || {
            let mut totals = [[avx._mm256_setzero_ps(); 2]; N];
            for (column, tile) in strip.iter().enumerate() {
                let blocks = tokens.map(|token| &token[column]);
                let sums = tile.sums(simd, blocks);
                for half in 0..2 {
                    let scales = avx2._mm256_cvtepu16_epi32(cast(tile.scales[half]));
                    let scales = cast(avx2._mm256_slli_epi32::<16>(scales));
                    for token in 0..N {
                        let scale = avx._mm256_set1_ps(blocks[token].scale);
                        let scale = avx._mm256_mul_ps(scales, scale);
                        let sum = avx._mm256_cvtepi32_ps(sums[token][half]);
                        totals[token][half] = fma._mm256_fmadd_ps(sum, scale, totals[token][half]);
                    }
                }
            }
            for (output, total) in output.iter_mut().zip(totals) {
                *output = cast(total);
            }
        },
    );
}

impl Tile {
    #[inline(always)]
    fn new(rows: [&[f32; BLOCK]; ROWS]) -> Self {
        let mut tile = Self {
            scales: Default::default(),
            pairs: Default::default(),
        };
        for (row, weights) in rows.into_iter().enumerate() {
            let (half, lane) = (row / LANES, row % LANES);
            // Rounding the scale up keeps the largest weight within range.
            let bits = (peak(weights) / 127.0).to_bits().div_ceil(1 << 16);
            tile.scales[half][lane] = bits as u16;
            let steps = steps(weights, f32::from_bits(bits << 16));
            for (pair, [a, b]) in tile.pairs.iter_mut().zip(steps) {
                pair[half][lane] = [a as i8, b as i8];
            }
        }
        tile
    }

    /// 32 products of 8 by 16 bits need 28 bits, so no sum overflows.
    #[inline(always)]
    fn sums<const N: usize>(&self, simd: V3, blocks: [&Block; N]) -> [[__m256i; 2]; N] {
        let V3 { avx, avx2, .. } = simd;
        let mut sums = [[avx._mm256_setzero_si256(); 2]; N];
        for (index, [low, high]) in self.pairs.iter().enumerate() {
            let low = avx2._mm256_cvtepi8_epi16(cast(*low));
            let high = avx2._mm256_cvtepi8_epi16(cast(*high));
            for token in 0..N {
                let pair = avx._mm256_set1_epi32(cast(blocks[token].pairs[index]));
                let [a, b] = sums[token];
                sums[token] = [
                    avx2._mm256_add_epi32(a, avx2._mm256_madd_epi16(low, pair)),
                    avx2._mm256_add_epi32(b, avx2._mm256_madd_epi16(high, pair)),
                ];
            }
        }
        sums
    }
}

impl Block {
    #[inline(always)]
    fn new(values: &[f32; BLOCK]) -> Self {
        let scale = peak(values) / 32_000.0;
        let pairs = steps(values, scale);
        Self { scale, pairs }
    }
}

/// The largest magnitude. Magnitudes order as their bits do, and integers vectorise.
#[inline(always)]
fn peak(values: &[f32; BLOCK]) -> f32 {
    let magnitudes = values.iter().map(|value| value.abs().to_bits());
    f32::from_bits(magnitudes.fold(0, u32::max))
}

/// Each value as the nearest multiple of `scale`.
#[inline(always)]
fn steps(values: &[f32; BLOCK], scale: f32) -> [[i16; 2]; BLOCK / 2] {
    /// Adding 1.5 × 2²³ leaves the rounded integer in the low bits, without a call to `round`.
    const ROUND: f32 = 12_582_912.0;
    let inverse = if scale.is_normal() { 1.0 / scale } else { 0.0 };
    let mut steps = [0; BLOCK];
    for (step, value) in steps.iter_mut().zip(values) {
        *step = (value * inverse + ROUND).to_bits() as i16;
    }
    cast(steps)
}
