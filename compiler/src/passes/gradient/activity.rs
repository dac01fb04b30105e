//! Which floats depend on an input and bear on an output. Only those have derivatives.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::*;
use crate::diagnostic::Diagnostic;
use crate::ir::*;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Var(Var),
    Array(ArrayId),
}

/// Where a derivative is lost, and why.
type Loss = (Span, &'static str);

const BITS: &str = "here a float is taken as its bits, or as a 16-bit float";
const UNKNOWN: &str = "this operation has none";
const OLD_VALUE: &str = "the old value that this atomic gives depends on the order of the threads";
const VIEWED: &str = "here an array's floats are accessed as bits, as by a view or by any atomic but `add` and `sub`";

pub(super) struct Activity(FxHashSet<Place>);

/// How values flow.
#[derive(Default)]
struct Graph {
    /// Along these, derivatives flow too.
    smooth: Vec<(Place, Place)>,
    /// Along these, a derivative is lost.
    lossy: Vec<(Place, Place, Loss)>,
    /// Along these, there is none to lose.
    other: Vec<(Place, Place)>,
    inputs: Vec<Place>,
}

impl Activity {
    /// Fails if a derivative is lost on its way to an output, as in one of the `opaque` results.
    pub fn of(
        module: &Module,
        nodes: &[Node],
        opaque: &FxHashSet<Var>,
    ) -> Result<Self, Diagnostic> {
        let (interface, mut graph) = (&module.interface, Graph::default());
        let mut punned: FxHashMap<_, _> =
            interface.punned.iter().rev().map(|&(array, span)| (array, (span, VIEWED))).collect();
        let floats =
            Vec::from_iter(interface.floats.iter().filter(|it| !it.1.is_empty()).map(|it| it.0));
        punned.extend(mixed_dynamic_memory(interface, nodes));
        graph.inputs.extend(floats.iter().copied().map(Place::Array));
        each_node(nodes, &mut |node| match node {
            Node::Inst(inst) => graph.add(inst, &module.functions, &punned, opaque),
            Node::Assign(pairs) => {
                graph.smooth.extend(pairs.iter().filter_map(|&(cell, value)| {
                    Some((Place::Var(value.as_var()?), Place::Var(cell)))
                }))
            }
            Node::Linear(result, terms) => graph
                .smooth
                .extend(terms.iter().map(|term| (Place::Var(term.operand), Place::Var(*result)))),
            _ => {}
        });
        let is_output = |place: Place| match place {
            Place::Array(id) => {
                matches!(interface.array(id).space, Space::Global { writable: true, .. })
            }
            Place::Var(_) => false,
        };

        let varied = reach(graph.inputs.iter().map(|&it| (it, ())), graph.smooth.iter().copied());
        let losses = graph.lossy.iter().filter(|edge| varied.contains_key(&edge.0));
        let edges = graph.smooth.iter().chain(&graph.other).copied();
        let edges = edges.chain(graph.lossy.iter().map(|edge| (edge.0, edge.1)));
        let lost = reach(losses.map(|edge| (edge.1, edge.2)), edges);
        let reached = lost.into_iter().filter_map(|(place, loss)| match place {
            Place::Array(array) if is_output(place) => Some((loss, array)),
            _ => None,
        });
        if let Some(((span, why), array)) = reached.min() {
            let name = &interface.array(array).name;
            let help = if why == VIEWED {
                "do that in a kernel off the tape, or to an array of integers"
            } else {
                "if it should count as a constant, pass the float through `cuda.stop_gradient` first"
            };
            return Err(Diagnostic::at(
                span,
                format!("the kernel has no derivative: {why}, and that reaches `{name}`"),
            )
            .help(help));
        }
        let outputs = floats.iter().map(|&it| Place::Array(it)).filter(|&it| is_output(it));
        let useful = reach(outputs.map(|it| (it, ())), graph.smooth.iter().map(|it| (it.1, it.0)));
        Ok(Self(varied.into_keys().filter(|place| useful.contains_key(place)).collect()))
    }

    pub fn has(&self, value: impl Into<Value>) -> bool {
        value.into().as_var().is_some_and(|var| self.0.contains(&Place::Var(var)))
    }

    pub fn has_array(&self, array: ArrayId) -> bool {
        self.0.contains(&Place::Array(array))
    }
}

impl Graph {
    fn add(
        &mut self,
        inst: &Inst,
        functions: &[Function],
        punned: &FxHashMap<ArrayId, Loss>,
        opaque: &FxHashSet<Var>,
    ) {
        let places = |values: &[Value]| {
            Vec::from_iter(values.iter().filter_map(|value| value.as_var()).map(Place::Var))
        };
        let Some(Access { array: id, .. }) = inst.op.access() else {
            if inst.op.callee().is_some_and(|it| functions[it.index()].role == Role::Detach) {
                return;
            }
            let is_linear = matches!(inst.op, Op::Shuffle(_) | Op::Call(_));
            for &result in inst.results.iter().filter(|it| it.ty != Type::Bool) {
                let to = Place::Var(result);
                self.inputs.extend(
                    (matches!(inst.op, Op::Param(_)) && result.ty.is_float()).then_some(to),
                );
                for from in places(&inst.args) {
                    match from {
                        _ if opaque.contains(&result) => {
                            self.lossy.push((from, to, (inst.span, BITS)))
                        }
                        Place::Var(var) if is_linear && var.ty.is_float() => {
                            self.smooth.push((from, to))
                        }
                        Place::Var(var)
                            if var.ty.is_float() && inst.op.effect() != Effect::Pure =>
                        {
                            self.lossy.push((from, to, (inst.span, UNKNOWN)))
                        }
                        _ => self.other.push((from, to)),
                    }
                }
            }
            return;
        };
        let (array, is_float) = (Place::Array(id), inst.accessed_type().is_float());
        let pun = punned.get(&id).copied();
        if !matches!(inst.op, Op::Load(_) | Op::Atomic((_, AtomicOp::Load))) {
            self.lossy.extend(pun.map(|loss| (array, array, loss)));
            let edges = if is_float { &mut self.smooth } else { &mut self.other };
            edges.extend(places(&inst.args[2..]).into_iter().map(|from| (from, array)));
        }
        for to in inst.results.iter().map(|&result| Place::Var(result)) {
            match (pun, inst.op) {
                (Some(loss), _) => self.lossy.push((array, to, loss)),
                _ if !is_float => self.other.push((array, to)),
                (_, Op::Load(_)) => self.smooth.push((array, to)),
                _ => self.lossy.push((array, to, (inst.span, OLD_VALUE))),
            }
        }
    }
}

/// Dynamic shared memory, if it is accessed as several types. Nothing says that those keep apart.
fn mixed_dynamic_memory(interface: &Interface, nodes: &[Node]) -> Option<(ArrayId, Loss)> {
    let (mut first, mut found) = (None, None);
    each_node(nodes, &mut |node| {
        if let Node::Inst(inst) = node
            && let Some(Access { array, .. }) = inst.op.access()
            && interface.array(array).space == Space::DynamicShared
            && *first.get_or_insert(inst.accessed_type()) != inst.accessed_type()
        {
            found.get_or_insert((array, (inst.span, VIEWED)));
        }
    });
    found
}

/// The places that `starts` lead to, each with the mark of the first that does.
fn reach<T: Copy>(
    starts: impl Iterator<Item = (Place, T)>,
    edges: impl Iterator<Item = (Place, Place)>,
) -> FxHashMap<Place, T> {
    let (mut next, mut found) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    for (start, mark) in starts {
        let mut pending = vec![start];
        while let Some(place) = pending.pop() {
            found.entry(place).or_insert_with(|| {
                pending.extend(next.get(&place).into_iter().flatten());
                mark
            });
        }
    }
    found
}
