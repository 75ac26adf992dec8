//! An ONNX graph under construction. A value is its number, and layers go by their tensors' names.

use prost::Message;

use super::proto::{self, Attribute, FLOAT, FLOAT16, INT64, Node, ValueInfo};
use crate::checkpoint::Precision;
use crate::spec::Spec;
use crate::weights::{Array, Arrays};
use sfd_ops::transposed;

/// The first with `LayerNormalization`, which keeps old runtimes able to load the file.
const OPSET: i64 = 17;
const IR_VERSION: i64 = 8;

/// A tensor of the graph.
#[derive(Clone, Copy)]
pub(super) struct Value(usize);

pub(super) struct Graph<'a> {
    arrays: &'a Arrays,
    precision: Precision,
    names: Vec<String>,
    /// The innermost: a loop's body while that is being described.
    scope: proto::Graph,
}

impl<'a> Graph<'a> {
    pub fn new(arrays: &'a Arrays, precision: Precision) -> Self {
        Self { arrays, precision, names: Vec::new(), scope: proto::Graph::default() }
    }

    pub fn into_bytes(self, spec: &Spec) -> Vec<u8> {
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "sfd".into(),
            graph: Some(proto::Graph { name: spec.model.name().into(), ..self.scope }),
            opset_import: vec![proto::OperatorSet { version: OPSET }],
            metadata_props: vec![proto::Entry { key: "sfd".into(), value: serde_json::json!(spec).to_string() }],
        };
        model.encode_to_vec()
    }

    fn value(&mut self, name: Option<&str>) -> Value {
        self.names.push(name.map_or_else(|| format!("v{}", self.names.len()), String::from));
        Value(self.names.len() - 1)
    }

    fn name(&self, value: Value) -> String {
        self.names[value.0].clone()
    }

    /// An input, which needs no name in a loop's body.
    pub fn input(&mut self, name: Option<&str>, element: i32, shape: &str) -> Value {
        let value = self.value(name);
        self.scope.input.push(ValueInfo::new(&self.name(value), element, shape));
        value
    }

    pub fn output(&mut self, name: Option<&str>, value: Value, element: i32, shape: &str) {
        let named = self.value(name);
        self.push("Identity", &[value], &[named], Vec::new());
        self.scope.output.push(ValueInfo::new(&self.name(named), element, shape));
    }

    /// The graph that `describe` makes, which may read this one's values.
    pub fn body(&mut self, describe: impl FnOnce(&mut Self)) -> Attribute {
        let outer = std::mem::replace(&mut self.scope, proto::Graph { name: "step".into(), ..Default::default() });
        describe(self);
        Attribute::body(std::mem::replace(&mut self.scope, outer))
    }

    fn push(&mut self, op: &str, inputs: &[Value], outputs: &[Value], attribute: Vec<Attribute>) {
        let [input, output] = [inputs, outputs].map(|values| values.iter().map(|&value| self.name(value)).collect());
        self.scope.node.push(Node { input, output, op_type: op.into(), attribute });
    }

    pub fn node<const N: usize>(&mut self, op: &str, inputs: &[Value], attributes: Vec<Attribute>) -> [Value; N] {
        let outputs = [(); N].map(|()| self.value(None));
        self.push(op, inputs, &outputs, attributes);
        outputs
    }

    pub fn op(&mut self, op: &str, inputs: &[Value]) -> Value {
        self.with(op, inputs, &[])
    }

    /// An operation with integer attributes.
    pub fn with(&mut self, op: &str, inputs: &[Value], attributes: &[(&str, i64)]) -> Value {
        self.node::<1>(op, inputs, attributes.iter().map(|&(name, value)| Attribute::integer(name, value)).collect())[0]
    }

    /// An operation whose last input is a list of integers: a shape, or some axes.
    pub fn shaped(&mut self, op: &str, x: Value, integers: &[i64]) -> Value {
        let integers = self.integers(integers);
        self.op(op, &[x, integers])
    }

    /// An operation with a number.
    pub fn by(&mut self, op: &str, x: Value, number: f32) -> Value {
        let number = self.scalar(FLOAT, number);
        self.op(op, &[x, number])
    }

    pub fn cast(&mut self, x: Value, element: i32) -> Value {
        self.with("Cast", &[x], &[("to", element.into())])
    }

    /// Side by side, on the last axis.
    pub fn join(&mut self, parts: &[Value]) -> Value {
        self.with("Concat", parts, &[("axis", -1)])
    }

    /// Part of the last axis.
    pub fn columns(&mut self, x: Value, columns: std::ops::Range<usize>) -> Value {
        let [start, end, axis] = [columns.start as i64, columns.end as i64, -1].map(|value| self.integers(&[value]));
        self.op("Slice", &[x, start, end, axis])
    }

    /// `Sum`, `Max` or `Mean` over an axis, which goes.
    pub fn reduce(&mut self, kind: &str, x: Value, axis: i64) -> Value {
        if kind == "Sum" {
            let axes = self.integers(&[axis]);
            return self.with("ReduceSum", &[x, axes], &[("keepdims", 0)]);
        }
        let attributes = vec![Attribute::integers("axes", &[axis]), Attribute::integer("keepdims", 0)];
        self.node::<1>(&format!("Reduce{kind}"), &[x], attributes)[0]
    }

    pub fn transpose(&mut self, x: Value, order: &[i64]) -> Value {
        self.node::<1>("Transpose", &[x], vec![Attribute::integers("perm", order)])[0]
    }

    fn constant(&mut self, name: Option<&str>, data_type: i32, shape: &[usize], raw_data: Vec<u8>) -> Value {
        let (value, dims) = (self.value(name), shape.iter().map(|&length| length as i64).collect());
        self.scope.initializer.push(proto::Tensor { dims, data_type, name: self.name(value), raw_data });
        value
    }

    pub fn scalar(&mut self, element: i32, value: impl bytemuck::Pod) -> Value {
        self.constant(None, element, &[], bytemuck::bytes_of(&value).into())
    }

    pub fn integers(&mut self, values: &[i64]) -> Value {
        self.constant(None, INT64, &[values.len()], bytemuck::cast_slice(values).into())
    }

    /// One of the model's tensors, a matrix as `[in, out]`.
    fn weight(&mut self, name: &str) -> Value {
        let mut array = self.arrays[name].clone();
        if let [outputs, inputs] = array.shape[..] {
            array = Array { shape: vec![inputs, outputs], values: transposed(&array.values, inputs) };
        }
        let Some(half) = self.precision.halved(&array) else {
            return self.constant(Some(name), FLOAT, &array.shape, bytemuck::cast_slice(&array.values).into());
        };
        let stored = self.constant(Some(name), FLOAT16, &array.shape, half);
        self.cast(stored, FLOAT)
    }

    /// `x` times the matrix `{prefix}weight`.
    pub fn product(&mut self, x: Value, prefix: &str) -> Value {
        let weight = self.weight(&format!("{prefix}weight"));
        self.op("MatMul", &[x, weight])
    }

    pub fn linear(&mut self, x: Value, prefix: &str) -> Value {
        let (product, bias) = (self.product(x, prefix), self.weight(&format!("{prefix}bias")));
        self.op("Add", &[product, bias])
    }

    pub fn linear_relu(&mut self, x: Value, prefix: &str) -> Value {
        let mapped = self.linear(x, prefix);
        self.op("Relu", &[mapped])
    }

    /// A layer norm, whose default epsilon is ours.
    pub fn norm(&mut self, x: Value, prefix: &str) -> Value {
        let [scale, shift] = ["weight", "bias"].map(|part| self.weight(&format!("{prefix}{part}")));
        self.op("LayerNormalization", &[x, scale, shift])
    }
}
