//! Convolutions and transposed convolutions over any number of spatial axes.

use isobit_ir::{Builder, DType, Diagnostic, Value, Values};

use super::window::check_image_rank;
use super::{
    Arith, Expr, Layout, Sliding, Span, Tensor, Window, check_equal, contract, generate_rolled, guarded, ix, known,
};

#[derive(Clone, Debug)]
pub struct Convolution {
    pub input: Tensor,
    /// Laid out as the input is, with the output channels in place of the batch, and one group's input channels.
    pub filter: Tensor,
    pub layout: Layout,
    /// Their sizes are checked against the filter's.
    pub windows: Vec<Window>,
    pub groups: Value,
    /// The value that each sum starts from. This and the filter's zero point have one element, or one per output
    /// channel.
    pub bias: Option<Tensor>,
    /// One element, which is subtracted from each of the input's. Padding holds this value.
    pub input_zero: Option<Tensor>,
    pub filter_zero: Option<Tensor>,
    /// The result's type. Sums are kept in the type that it is computed in.
    pub dtype: DType,
}

impl Convolution {
    /// A convolution in one group, with no bias and no zero points, that gives the input's type.
    pub fn new(b: &mut Builder, input: Tensor, filter: Tensor, layout: Layout, windows: Vec<Window>) -> Convolution {
        let (groups, dtype) = (b.index(1), input.dtype);
        Convolution { input, filter, layout, windows, groups, bias: None, input_zero: None, filter_zero: None, dtype }
    }

    /// Each element is one chain of multiply-adds: over the window, and within it over the group's channels.
    pub fn apply(&self, b: &mut Builder) -> Result<Tensor, Diagnostic> {
        let (input_sizes, filter_sizes) = self.operand_sizes(b)?;
        let (layout, dtype) = (self.layout, self.dtype);
        let (batch, channels, _) = layout.split(&input_sizes);
        let (filters, depth, kernel) = layout.split(&filter_sizes);
        let group_channels = self.share(b, channels);
        check_equal(b, "the channels of an input group and of the filter", &[group_channels], &[depth]);
        let group_filters = self.share(b, filters);
        let sliding = Sliding::new(b, self.input, layout, &self.windows)?;
        let input_zero = self.input_zero(b);
        let padded = sliding.padded(b, &input_zero);
        let [bias, filter_zero] = [self.bias, self.filter_zero].map(|values| per_channel(b, values, filters));

        // Groups get an axis of their own, so that finding a filter's group takes no division.
        let (has_groups, is_depthwise) = (known(b, self.groups) != Some(1), known(b, group_filters) == Some(1));
        let split = if has_groups && !is_depthwise { vec![self.groups, group_filters] } else { vec![filters] };
        let sizes = layout.join(batch, &split, &sliding.places);
        b.check_sizes(&sizes);
        let result = generate_rolled(b, dtype, &sizes, |b, at| {
            let (image, channel, places) = layout.split_channels(at, split.len());
            let filter = b.linearize(channel, &split);
            let first_channel = if has_groups { b.mul(channel[0], depth) } else { b.index(0) };
            let init = bias.map_or(0.expr(), |bias| bias.at(&[filter])).cast(dtype);
            contract(b, init, &[kernel, &[depth]].concat(), |b, steps| {
                let (offsets, step) = steps.split_at(kernel.len());
                let (spatial, channel) = (sliding.padded_indices(b, places, offsets), b.add(first_channel, step[0]));
                let element = padded.at(&layout.join(image, &[channel], &spatial));
                let weight = self.filter.at(&layout.join(filter, step, offsets));
                let centered = |x: Expr, zero: Option<Expr>| match zero {
                    Some(zero) => x.cast(dtype) - zero.cast(dtype),
                    None => x,
                };
                (
                    centered(element, self.input_zero.map(|_| input_zero)),
                    centered(weight, filter_zero.map(|zero| zero.at(&[filter]))),
                )
            })
        });
        Ok(result.reshape(b, &layout.join(batch, &[filters], &sliding.places)))
    }

    /// The gradient of [`apply`](Self::apply) with respect to its input: each input element adds a window to the
    /// result. The filter has the input channels first, and then one group's output channels. Padding is removed from
    /// the result, which negative padding extends.
    ///
    /// It is computed as a convolution with the mirrored filter. Where the stride divides the window, each phase of
    /// the stride becomes an output channel; elsewhere zeros go between the input's elements.
    pub fn apply_transposed(&self, b: &mut Builder) -> Result<Tensor, Diagnostic> {
        let (input_sizes, filter_sizes) = self.operand_sizes(b)?;
        let layout = self.layout;
        let (batch, channels, spatial) = layout.split(&input_sizes);
        let (filter_channels, group_filters, _) = layout.split(&filter_sizes);
        check_equal(b, "the channels of the input and of the filter", &[channels], &[filter_channels]);
        let axes: Vec<Spread> = self.windows.iter().zip(spatial).map(|(&w, &size)| Spread::new(b, w, size)).collect();
        let each = |field: fn(&Spread) -> Value| axes.iter().map(field).collect::<Values>();
        let (phases, places) = (each(|axis| axis.phases), each(|axis| axis.places));
        let filter = self.mirrored_filter(b, &axes);
        let (filters, phase_count) = (b.mul(self.groups, group_filters), b.product(&phases));
        let [bias, filter_zero] = [self.bias, self.filter_zero].map(|values| {
            let values = per_channel(b, values, filters)?;
            Some(generate_rolled(b, values.dtype, &[filters, phase_count], |_, at| values.at(&at[..1])))
        });
        let (input, windows) = (self.spread_input(b, &axes), axes.iter().map(|axis| axis.window).collect());
        let by_phase = Convolution { input, filter, windows, bias, filter_zero, ..*self }.apply(b)?;

        let by_phase = by_phase.reshape(b, &layout.join(batch, &[&[filters], &phases[..]].concat(), &places));
        let pairs: Values = axes.iter().flat_map(|axis| [axis.places, axis.phases]).collect();
        let interleaved = generate_rolled(b, self.dtype, &layout.join(batch, &[filters], &pairs), |_, at| {
            let (image, filter, pairs) = layout.split(at);
            let (places, phases): (Values, Values) = pairs.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
            by_phase.at(&layout.join(image, &[&[filter], &phases[..]].concat(), &places))
        });
        let lengths: Values = pairs.chunks(2).map(|pair| b.product(pair)).collect();
        let zero = b.index(0);
        let starts = layout.join(zero, &[zero], &each(|axis| axis.skipped));
        let sizes = layout.join(batch, &[filters], &each(|axis| axis.result_size));
        let spans: Vec<Span> = starts.into_iter().zip(sizes).map(|(start, size)| Span::new(b, start, size)).collect();
        Ok(interleaved.reshape(b, &layout.join(batch, &[filters], &lengths)).slice(b, &spans))
    }

    fn operand_sizes(&self, b: &mut Builder) -> Result<(Values, Values), Diagnostic> {
        check_image_rank(b, "input", self.input, &self.windows)?;
        check_image_rank(b, "filter", self.filter, &self.windows)?;
        let extents: Values = self.windows.iter().map(|window| window.size).collect();
        let filter_sizes = self.filter.sizes(b);
        check_equal(b, "the sizes of the window and of the filter", &extents, self.layout.split(&filter_sizes).2);
        Ok((self.input.sizes(b), self.filter.sizes(b)))
    }

    /// One group's share of some channels.
    fn share(&self, b: &mut Builder, channels: Value) -> Value {
        let groups = self.groups;
        let divides = groups.greater(0) & (ix(channels) % groups.larger(1)).equals(0);
        divides.check(b, "{} channels can't be split into {} groups", &[channels, groups]);
        b.exact_quotient(channels, groups).unwrap_or_else(|| (ix(channels) / groups).value(b))
    }

    fn input_zero(&self, b: &mut Builder) -> Expr {
        let Some(zero) = self.input_zero else { return 0.expr() };
        zero.reshape_checked(b, &[]).at(&[]).emit(b).expr()
    }

    /// The input of the convolution that stands for a transposed one.
    fn spread_input(&self, b: &mut Builder, axes: &[Spread]) -> Tensor {
        let (input_sizes, fill) = (self.input.sizes(b), self.input_zero(b));
        let (batch, channels, spatial) = self.layout.split(&input_sizes);
        let lengths: Values = axes.iter().map(|axis| (axis.window.reach() + axis.places - 1).value(b)).collect();
        let sizes = self.layout.join(batch, &[channels], &lengths);
        b.check_sizes(&sizes);
        generate_rolled(b, self.input.dtype, &sizes, |b, at| {
            let (image, channel, positions) = self.layout.split(at);
            let (mut from, mut is_element) = (Values::new(), true.expr());
            for ((axis, &position), &size) in axes.iter().zip(positions).zip(spatial) {
                let position = (ix(position) + axis.first).emit(b);
                from.push((position / axis.spacing).value(b));
                is_element = is_element & (position % axis.spacing).equals(0) & from[from.len() - 1].inside(size);
            }
            guarded(is_element, self.input.at(&self.layout.join(image, &[channel], &from)), fill)
        })
    }

    /// The filter of the convolution that stands for a transposed one.
    fn mirrored_filter(&self, b: &mut Builder, axes: &[Spread]) -> Tensor {
        let filter_sizes = self.filter.sizes(b);
        let (channels, group_filters, _) = self.layout.split(&filter_sizes);
        let depth = self.share(b, channels);
        let taps: Values = axes.iter().map(|axis| axis.window.size).collect();
        let outer: Values = [self.groups, group_filters].into_iter().chain(axes.iter().map(|a| a.phases)).collect();
        let filters = b.product(&outer);
        let sizes = self.layout.join(filters, &[depth], &taps);
        let mirrored = generate_rolled(b, self.filter.dtype, &[&outer[..], &sizes[1..]].concat(), |b, at| {
            let (_, step, offsets) = self.layout.split(&at[outer.len() - 1..]);
            let sources =
                axes.iter().zip(offsets).zip(&at[2..]).map(|((axis, &offset), &phase)| {
                    ((ix(axis.window.size) - 1 - offset) * axis.phases + phase).value(b)
                });
            let sources: Values = sources.collect();
            let channel = (ix(at[0]) * depth + step).value(b);
            self.filter.at(&self.layout.join(channel, &[at[1]], &sources))
        });
        mirrored.reshape(b, &sizes)
    }
}

/// One spatial axis of a transposed convolution, in terms of the plain one that computes it.
struct Spread {
    window: Window,
    /// How many neighbouring results each place of the window gives.
    phases: Value,
    places: Value,
    /// The distance between input elements after zeros have gone between them.
    spacing: Value,
    /// The position among those at which the first window starts.
    first: Value,
    /// How many phases of the first place come before the result.
    skipped: Value,
    result_size: Value,
}

impl Spread {
    fn new(b: &mut Builder, source: Window, size: Value) -> Spread {
        source.check(b);
        b.check_sizes(&[size, source.stride]);
        let result_size = ((ix(size) - 1) * source.stride + source.reach() - source.before - source.after).value(b);
        b.check_sizes(&[result_size]);
        let rest = (ix(source.size) % source.stride).value(b);
        let has_phases = known(b, rest) == Some(0) && known(b, source.dilation) == Some(1);
        let (zero, one) = (b.index(0), b.index(1));
        let (phases, spacing) = if has_phases { (source.stride, one) } else { (one, source.stride) };
        let taps = (ix(source.size) / phases).value(b);
        let window = Window { size: taps, stride: one, before: zero, after: zero, overhangs: false, ..source };
        let skipped = source.before.modulo(phases).value(b);
        let total = b.add(skipped, result_size);
        let first = (source.before.floor_div(phases) - window.reach() + 1).value(b);
        Spread { window, phases, places: b.div_ceil(total, phases), spacing, first, skipped, result_size }
    }
}

/// One value for each of `count` channels, from one for all or one for each.
fn per_channel(b: &mut Builder, values: Option<Tensor>, count: Value) -> Option<Tensor> {
    Some(values?.flatten(b).broadcast_to(b, &[count]))
}
