//! The table of recipes.

use super::{Generator, Language};

const MLIR: &[Language] = &[Language::Mlir, Language::Upstream, Language::Iree];
const NOT_IREE: &[Language] = &[Language::Mlir, Language::Upstream];
const OURS: &[Language] = &[Language::Mlir];
const ONNX: &[Language] = &[Language::Onnx, Language::Ort];
const LAYERS: &[Language] = &[Language::Layers];
const ONNX_LAYERS: &[Language] = &[Language::Onnx, Language::Layers];

type Recipe = fn(&mut Generator);

/// Each recipe's weight, and the languages that have its ops.
const RECIPES: &[(usize, &[Language], Recipe)] = &[
    (22, MLIR, Generator::elementwise),
    (3, MLIR, Generator::math_function),
    (3, MLIR, Generator::broadcast),
    (12, MLIR, Generator::reduction),
    (3, MLIR, Generator::arg_reduction),
    (4, MLIR, Generator::row_chain),
    (4, MLIR, Generator::centring),
    (5, MLIR, Generator::contraction),
    (8, MLIR, Generator::scan),
    (6, MLIR, Generator::gather),
    (4, MLIR, Generator::reindex),
    (6, MLIR, Generator::scatter),
    (5, MLIR, Generator::compaction),
    (2, MLIR, Generator::poke),
    (2, MLIR, Generator::peek),
    (2, OURS, Generator::sort),
    (1, OURS, Generator::top_k),
    (1, OURS, Generator::pack),
    (5, MLIR, Generator::slice),
    (4, MLIR, Generator::shift),
    (3, MLIR, Generator::pad),
    (3, MLIR, Generator::concat),
    (3, MLIR, Generator::merge_axes),
    (3, MLIR, Generator::split_axis),
    (2, MLIR, Generator::reshape),
    (1, MLIR, Generator::assemble),
    (1, MLIR, Generator::cast),
    (5, MLIR, Generator::carrying_loop),
    (2, MLIR, Generator::while_loop),
    (2, MLIR, Generator::conditional),
    (1, MLIR, Generator::switch),
    (2, MLIR, Generator::growing_loop),
    (3, MLIR, Generator::row_loop),
    (2, MLIR, Generator::inner_loop),
    (2, MLIR, Generator::folding_loop),
    (2, MLIR, Generator::filling_loop),
    (3, OURS, Generator::fixed_point),
    (3, OURS, Generator::sweeping_loops),
    (2, OURS, Generator::tallying_loop),
    (1, OURS, Generator::branching_loop),
    (2, MLIR, Generator::function_call),
    (1, OURS, Generator::assertion),
    (5, NOT_IREE, Generator::memref_updates),
    (3, MLIR, Generator::named_product),
    (1, OURS, Generator::dense_layer),
    (1, OURS, Generator::attention),
    (2, MLIR, Generator::named_window),
    (3, NOT_IREE, Generator::named_elementwise),
    (3, MLIR, Generator::named_layout),
    (1, MLIR, Generator::named_reduce),
    (1, OURS, Generator::named_softmax),
    (2, NOT_IREE, Generator::tosa_elementwise),
    (2, NOT_IREE, Generator::tosa_reduction),
    (1, NOT_IREE, Generator::tosa_layout),
    (1, NOT_IREE, Generator::tosa_matmul),
    (1, NOT_IREE, Generator::tosa_quantized),
    (1, NOT_IREE, Generator::tosa_gather),
    (1, NOT_IREE, Generator::tosa_window),
    (2, OURS, Generator::tosa_shaped),
    (1, OURS, Generator::tosa_image),
    (2, OURS, Generator::tosa_rare_arithmetic),
    (1, OURS, Generator::tosa_scatter),
    (2, OURS, Generator::row_gather),
    (1, OURS, Generator::arg_compare),
    (1, OURS, Generator::attention_op),
    (5, OURS, Generator::index_arithmetic),
    (2, OURS, Generator::affine_updates),
    (22, ONNX, Generator::onnx_elementwise),
    (4, ONNX, Generator::onnx_activation),
    (12, ONNX, Generator::onnx_reduce),
    (5, ONNX, Generator::onnx_normalize),
    (5, ONNX, Generator::onnx_cumsum),
    (5, ONNX, Generator::onnx_matmul),
    (3, ONNX, Generator::onnx_window),
    (2, ONNX, Generator::onnx_branch),
    (2, ONNX, Generator::onnx_loop),
    (6, ONNX, Generator::onnx_permute),
    (5, ONNX, Generator::onnx_rerank),
    (4, ONNX, Generator::onnx_concat),
    (6, ONNX, Generator::onnx_slice),
    (4, ONNX, Generator::onnx_pad),
    (6, ONNX, Generator::onnx_gather),
    (5, ONNX, Generator::onnx_scatter),
    (7, ONNX, Generator::onnx_selection),
    (3, ONNX_LAYERS, Generator::onnx_convolutions),
    (2, ONNX_LAYERS, Generator::onnx_dense),
    (2, ONNX_LAYERS, Generator::onnx_quantized),
    (1, ONNX_LAYERS, Generator::onnx_attention),
    (2, LAYERS, Generator::onnx_matmul),
    (1, LAYERS, Generator::onnx_elementwise),
    (1, LAYERS, Generator::onnx_reduce),
];

impl Generator {
    pub fn apply_recipe(&mut self) {
        let available = RECIPES.iter().filter(|(_, languages, _)| languages.contains(&self.language));
        let choices: Vec<(usize, Recipe)> = available.map(|&(weight, _, recipe)| (weight, recipe)).collect();
        self.dice.weighted(&choices)(self);
    }
}
