import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as AttributeType,
  ModelProtoSchema,
  type NodeProtoSchema,
  type TensorProtoSchema,
} from 'onnx-buf';
import type { Program, TensorSpec } from '../runtime/addon/index.ts';
import {
  type AnyTensor,
  type Attribute,
  type ElementType,
  elementTypes,
  type Operation,
  type Origin,
  opset,
  type Shape,
  type Storage,
} from './tensor.ts';

/** An output of a program. `field` defaults to `name`, and `offset` to 0. */
export interface Output extends Partial<Storage> {
  name: string;
  tensor: AnyTensor;
}

interface NamedType {
  name: string;
  type: ElementType;
  shape: Shape;
}

const irVersion = 8n;
const domainVersions: Record<string, number> = { '': opset, 'ai.onnx.ml': 3 };

function encodeAttribute([name, value]: [string, Attribute]): MessageInitShape<
  typeof AttributeProtoSchema
> {
  const encodeText = (text: string) => new TextEncoder().encode(text);
  if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
  if (typeof value === 'string') return { name, type: AttributeType.STRING, s: encodeText(value) };
  if (value instanceof Float32Array)
    return { name, type: AttributeType.FLOATS, floats: [...value] };
  return value.every((item) => typeof item === 'string')
    ? { name, type: AttributeType.STRINGS, strings: value.map(encodeText) }
    : { name, type: AttributeType.INTS, ints: value.map(BigInt) };
}

function encodeType({ name, type, shape }: NamedType) {
  const dim = shape.map((size) => ({
    value:
      typeof size === 'number'
        ? ({ case: 'dimValue', value: BigInt(size) } as const)
        : ({ case: 'dimParam', value: size } as const),
  }));
  const value = { elemType: elementTypes[type], shape: { dim } };
  return { name, type: { value: { case: 'tensorType', value } as const } };
}

/** Collects the distinct operations and constants that tensors depend on, in topological order. */
class GraphBuilder {
  readonly inputs = new Map<string, TensorSpec>();
  readonly constants: MessageInitShape<typeof TensorProtoSchema>[] = [];
  readonly nodes: { name: string; operation: Operation; operands: string[] }[] = [];
  readonly #bindings: ReadonlyMap<Origin, AnyTensor>;
  readonly #nodeNames = new Map<Operation, string>();
  readonly #namesByContent = new Map<string, string>();

  constructor(bindings: ReadonlyMap<Origin, AnyTensor>) {
    this.#bindings = bindings;
  }

  /** Returns the tensor's name in the graph. */
  addTensor(tensor: AnyTensor): string {
    const { origin, type, shape } = this.#bindings.get(tensor.origin) ?? tensor;
    if (origin.kind === 'result') return `${this.#addOperation(origin.operation)}:${origin.index}`;
    if (origin.kind === 'input') {
      const { name, field, offset } = origin;
      this.inputs.set(name, {
        name,
        field,
        offset,
        shape,
        type: type === 'int32' ? type : 'float32',
      });
      return name;
    }
    const { buffer, byteOffset, byteLength } = origin.values;
    const rawData = Buffer.from(buffer, byteOffset, byteLength);
    const content = origin.name ?? `${type} ${shape.join()} ${rawData.toString('latin1')}`;
    return this.#namesByContent.getOrInsertComputed(content, () => {
      const name = origin.name ?? `constant_${this.constants.length}`;
      this.constants.push({ name, dataType: elementTypes[type], dims: shape.map(BigInt), rawData });
      return name;
    });
  }

  #addOperation(operation: Operation): string {
    const { operator, attributes, resultType } = operation;
    return this.#nodeNames.getOrInsertComputed(operation, () => {
      const operands = operation.operands.map((operand) => this.addTensor(operand));
      const content = JSON.stringify([operator, operands, attributes]);
      return this.#namesByContent.getOrInsertComputed(content, () => {
        // The core lets only nodes with this prefix run on the CPU in a CUDA session.
        const name = `${resultType === 'int64' ? 'shape_' : ''}${operator}_${this.nodes.length}`;
        this.nodes.push({ name, operation, operands });
        return name;
      });
    });
  }
}

/** Encodes the ONNX model that computes `outputs`. `bindings` replaces inputs with other tensors. */
export function compile(
  outputs: readonly Output[],
  bindings: ReadonlyMap<Origin, AnyTensor> = new Map(),
): Program {
  const builder = new GraphBuilder(bindings);
  // A node writes an output directly, unless another output or an input has the same value.
  const outputNames = new Map<string, string>();
  const copies: MessageInitShape<typeof NodeProtoSchema>[] = [];
  for (const { name, tensor } of outputs) {
    const source = builder.addTensor(tensor);
    if (tensor.origin.kind === 'result' && !outputNames.has(source)) outputNames.set(source, name);
    else
      copies.push({
        opType: 'Identity',
        input: [outputNames.get(source) ?? source],
        output: [name],
      });
  }
  const resolveName = (name: string) => outputNames.get(name) ?? name;
  const nodes = builder.nodes.map(({ name, operation, operands }) => ({
    name,
    opType: operation.operator,
    domain: operation.domain,
    input: operands.map(resolveName),
    output: operation.resultShapes.map((_, index) => resolveName(`${name}:${index}`)),
    attribute: Object.entries(operation.attributes).map(encodeAttribute),
  }));
  // With the shapes, ONNX Runtime reuses buffers and runs kernels in place.
  const intermediates = builder.nodes.flatMap(({ name, operation: { resultType, resultShapes } }) =>
    resultShapes.map((shape, index) => ({ name: `${name}:${index}`, type: resultType, shape })),
  );
  const inputSpecs = [...builder.inputs.values()];
  const outputSpecs = outputs.map(
    ({ name, tensor: { shape }, field = name, offset = 0 }) =>
      ({ name, field, offset, shape, type: 'float32' }) as const,
  );
  const model = create(ModelProtoSchema, {
    irVersion,
    producerName: 'tsgn',
    opsetImport: [...new Set(['', ...nodes.map(({ domain }) => domain)])].map((domain) => ({
      domain,
      version: BigInt(domainVersions[domain] ?? 1),
    })),
    graph: {
      name: 'tsgn',
      node: [...nodes, ...copies],
      initializer: builder.constants,
      input: inputSpecs.map(encodeType),
      output: outputSpecs.map(encodeType),
      valueInfo: intermediates.filter(({ name }) => !outputNames.has(name)).map(encodeType),
    },
  });
  return { model: toBinary(ModelProtoSchema, model), inputs: inputSpecs, outputs: outputSpecs };
}
