import { getElement } from '../util/collections.ts';
import { add, multiply } from './arithmetic.ts';
import {
  checkShapes,
  constant,
  countFixedElements,
  type Derivation,
  type Tensor,
} from './tensor.ts';

/** Returns the derivations that `result` depends on, in reverse topological order. */
function sortConsumersFirst(result: Tensor): Derivation[] {
  const visited = new Set<Derivation>();
  const visit = ({ derivation }: Tensor) => {
    if (!derivation || visited.has(derivation)) return;
    for (const source of derivation.sources) visit(source);
    visited.add(derivation);
  };
  visit(result);
  return [...visited].toReversed();
}

const accumulate = (total: Tensor, term: Tensor) =>
  term.addTo?.(total) ?? total.addTo?.(term) ?? add(total, term);

/**
 * Differentiates the scalar `loss` with respect to `variables` in reverse mode. Unused gradients
 * cost nothing, because `compile` encodes only the operations that an output depends on.
 */
export function computeGradients(loss: Tensor, variables: readonly Tensor[]): Tensor[] {
  checkShapes(
    loss.shape.every(Number.isInteger) && countFixedElements(loss.shape) === 1,
    'computeGradients',
    loss,
  );
  const totals = new Map<Tensor, Tensor>([
    [loss, { ...constant([1], loss.shape), lowering: loss.lowering }],
  ]);
  const getGradient = (tensor: Tensor) => totals.get(tensor) ?? multiply(tensor, 0);
  for (const derivation of sortConsumersFirst(loss)) {
    const terms = derivation.backward(...derivation.results.map(getGradient));
    for (const [index, source] of derivation.sources.entries()) {
      const total = totals.get(source);
      totals.set(
        source,
        total ? accumulate(total, getElement(terms, index)) : getElement(terms, index),
      );
    }
  }
  return variables.map(getGradient);
}
