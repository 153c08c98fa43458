//! A model as an ONNX graph from feature rows to scores. The protobuf messages declare only the
//! fields needed, with onnx.proto's field numbers.

use prost::Message;

use crate::error::Result;
use crate::model::Model;
use crate::objective::{Link, Loss, Task};
use crate::{ensure, memory};

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
/// `TensorProto.FLOAT` and `AttributeProto.INT`.
const FLOAT: i32 = 1;
const INT: i32 = 2;

#[derive(Message)]
struct File {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(string, tag = "2")]
    producer_name: String,
    #[prost(message, required, tag = "7")]
    graph: Graph,
    #[prost(message, required, tag = "8")]
    opset_import: Opset,
    #[prost(message, repeated, tag = "14")]
    metadata_props: Vec<Property>,
}

#[derive(Message)]
struct Opset {
    #[prost(int64, tag = "2")]
    version: i64,
}

#[derive(Message)]
struct Property {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "1")]
    node: Vec<OnnxNode>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(message, repeated, tag = "5")]
    initializer: Vec<Constant>,
    #[prost(message, repeated, tag = "11")]
    input: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    output: Vec<Port>,
}

#[derive(Message)]
struct OnnxNode {
    #[prost(string, repeated, tag = "1")]
    input: Vec<String>,
    #[prost(string, tag = "2")]
    output: String,
    #[prost(string, tag = "4")]
    op_type: String,
    #[prost(message, optional, tag = "5")]
    attribute: Option<Attribute>,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, tag = "3")]
    i: i64,
    #[prost(int32, tag = "20")]
    r#type: i32,
}

#[derive(Message)]
struct Constant {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(float, repeated, tag = "4")]
    float_data: Vec<f32>,
    #[prost(string, tag = "8")]
    name: String,
}

#[derive(Message)]
struct Port {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, required, tag = "2")]
    r#type: PortType,
}

#[derive(Message)]
struct PortType {
    #[prost(message, required, tag = "1")]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    elem_type: i32,
    #[prost(message, required, tag = "2")]
    shape: Extents,
}

#[derive(Message)]
struct Extents {
    #[prost(message, repeated, tag = "1")]
    dim: Vec<Extent>,
}

#[derive(Message)]
struct Extent {
    #[prost(int64, optional, tag = "1")]
    dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    dim_param: Option<String>,
}

/// A float input or output with any number of rows and `columns` columns.
fn port(name: &str, columns: usize) -> Port {
    let dim = vec![
        Extent { dim_value: None, dim_param: Some("rows".into()) },
        Extent { dim_value: Some(columns as i64), dim_param: None },
    ];
    let tensor_type = TensorType { elem_type: FLOAT, shape: Extents { dim } };
    Port { name: name.into(), r#type: PortType { tensor_type } }
}

/// `one` is an attribute to set to 1.
fn node(op_type: &str, inputs: &[&str], output: &str, one: Option<&str>) -> OnnxNode {
    OnnxNode {
        input: inputs.iter().map(|&name| name.into()).collect(),
        output: output.into(),
        op_type: op_type.into(),
        attribute: one.map(|name| Attribute { name: name.into(), i: 1, r#type: INT }),
    }
}

fn constant(name: &str, shape: &[usize], values: &[f32]) -> Result<Constant> {
    let dims = shape.iter().map(|&extent| extent as i64).collect();
    Ok(Constant { dims, data_type: FLOAT, float_data: memory::copied(values)?, name: name.into() })
}

pub fn write_onnx(model: &Model) -> Result<Vec<u8>> {
    ensure!(
        model.weights.len() < 500_000_000,
        LimitExceeded,
        "an ONNX file holds 2 GB at most: prune the features"
    );
    let outputs = model.outputs();
    let mut nodes = vec![node("Gemm", &["features", "weights", "bias"], "scores", Some("transB"))];
    let mut ports = vec![port("scores", outputs)];
    match (model.loss, model.task) {
        (Loss::Logistic, Task::Labels) => {
            nodes.push(node("Sigmoid", &["scores"], "probabilities", None))
        }
        (Loss::Logistic, _) if outputs > 1 => {
            nodes.push(node("Softmax", &["scores"], "probabilities", Some("axis")))
        }
        (Loss::Logistic, _) => nodes.extend([
            node("Neg", &["scores"], "negated", None),
            node("Concat", &["negated", "scores"], "both", Some("axis")),
            node("Sigmoid", &["both"], "probabilities", None),
        ]),
        (loss, _) if loss.link() == Link::Log => {
            nodes.push(node("Exp", &["scores"], "counts", None));
            ports.push(port("counts", 1));
        }
        _ => {}
    }
    ports
        .extend((model.loss == Loss::Logistic).then(|| port("probabilities", model.classes.len())));
    let graph = Graph {
        node: nodes,
        name: "linear".into(),
        initializer: vec![
            constant("weights", &[outputs, model.features], &model.weights)?,
            constant("bias", &[outputs], &model.bias)?,
        ],
        input: vec![port("features", model.features)],
        output: ports,
    };
    let classes = crate::json::to_string(&model.classes)?;
    let mut metadata_props = vec![Property { key: "classes".into(), value: classes }];
    metadata_props.extend(
        model.threshold.map(|at| Property { key: "threshold".into(), value: at.to_string() }),
    );
    let file = File {
        ir_version: IR_VERSION,
        producer_name: "symsgd".into(),
        graph,
        opset_import: Opset { version: OPSET },
        metadata_props,
    };
    let mut bytes = memory::with_capacity(file.encoded_len())?;
    file.encode(&mut bytes).expect("a vector has room");
    Ok(bytes)
}
