//! The Llama network as the papers state it: no cache, no batches, no quantisation.

use crate::tiny::Tiny;

type Vector = Vec<f32>;

/// The scores of the next token after each of `tokens`.
pub(crate) fn scores(tiny: &Tiny, frequencies: &[f32], tokens: &[usize]) -> Vec<Vector> {
    let size = 2 * frequencies.len();
    let (shape, table) = &tiny.tensors["model.embed_tokens.weight"];
    let embed = |token: &usize| table[token * shape[1]..][..shape[1]].to_vec();
    let mut states: Vec<Vector> = tokens.iter().map(embed).collect();

    for layer in 0..2 {
        let path = |name: &str| format!("model.layers.{layer}.{name}");
        let project = |name, x: &[f32]| linear(tiny, &path(name), x);
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (position, state) in states.iter_mut().enumerate() {
            let x = norm(tiny, &path("input_layernorm"), state);
            let query = rotate(project("self_attn.q_proj", &x), position, frequencies);
            keys.push(rotate(
                project("self_attn.k_proj", &x),
                position,
                frequencies,
            ));
            values.push(project("self_attn.v_proj", &x));
            let attended = attend(&query, &keys, &values, size);
            add(state, &project("self_attn.o_proj", &attended));

            let x = norm(tiny, &path("post_attention_layernorm"), state);
            let gates = project("mlp.gate_proj", &x).into_iter();
            let gated = gates.zip(project("mlp.up_proj", &x));
            let gated: Vector = gated.map(|(g, up)| g / (1.0 + (-g).exp()) * up).collect();
            add(state, &project("mlp.down_proj", &gated));
        }
    }
    let score = |state: &Vector| linear(tiny, "lm_head", &norm(tiny, "model.norm", state));
    states.iter().map(score).collect()
}

fn attend(query: &[f32], keys: &[Vector], values: &[Vector], size: usize) -> Vector {
    let group = query.len() / keys[0].len();
    let mut output = Vec::new();
    for (head, query) in query.chunks(size).enumerate() {
        let start = head / group * size;
        let weight = |key: &Vector| (dot(query, &key[start..]) / (size as f32).sqrt()).exp();
        let weights: Vector = keys.iter().map(weight).collect();
        let total: f32 = weights.iter().sum();
        for dimension in start..start + size {
            let column: Vector = values.iter().map(|value| value[dimension]).collect();
            output.push(dot(&weights, &column) / total);
        }
    }
    output
}

fn rotate(mut x: Vector, position: usize, frequencies: &[f32]) -> Vector {
    let half = frequencies.len();
    for head in x.chunks_mut(2 * half) {
        for (index, frequency) in frequencies.iter().enumerate() {
            let (sin, cos) = (position as f32 * frequency).sin_cos();
            let (a, b) = (head[index], head[index + half]);
            (head[index], head[index + half]) = (a * cos - b * sin, a * sin + b * cos);
        }
    }
    x
}

fn linear(tiny: &Tiny, name: &str, x: &[f32]) -> Vector {
    let rows = tiny.tensors[&format!("{name}.weight")].1.chunks(x.len());
    let mut y: Vector = rows.map(|row| dot(row, x)).collect();
    if let Some((_, bias)) = tiny.tensors.get(&format!("{name}.bias")) {
        add(&mut y, bias);
    }
    y
}

fn norm(tiny: &Tiny, name: &str, x: &[f32]) -> Vector {
    let length = (dot(x, x) / x.len() as f32 + 1e-5).sqrt();
    let scales = &tiny.tensors[&format!("{name}.weight")].1;
    x.iter().zip(scales).map(|(x, s)| x / length * s).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f32], term: &[f32]) {
    sum.iter_mut().zip(term).for_each(|(sum, x)| *sum += x);
}
