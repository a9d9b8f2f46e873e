import { join } from 'node:path';
import { resolveOptions } from '../methods/core/option-spec.ts';
import { type DeviceOptions, deviceOptions } from '../methods/neural/options.ts';
import type { PrefilterOptions } from '../methods/rules/prefilter.ts';
import { packageRoot } from '../runtime/addon/index.ts';
import { checkOptionNames } from '../runtime/option-names.ts';
import { getErrorMessage, TsgnError } from '../util/errors.ts';
import { createOptionError } from '../util/validation.ts';
import { Detector } from './detector.ts';
import { readModel } from './model-file.ts';

/** Opens a model file that `Detector.save` or `tsgn train` wrote. Default: the bundled model. */
export async function loadDetector(
  path = join(packageRoot, 'models', 'flow.model'),
  options: DeviceOptions & PrefilterOptions = {},
): Promise<Detector> {
  checkOptionNames(options);
  if (typeof path !== 'string') throw createOptionError('path', 'the path of a model file', path);
  resolveOptions(deviceOptions, options);
  const model = await readModel(path);
  try {
    return new Detector(model, options);
  } catch (error) {
    // If the model opens without `options`, then they caused the error.
    try {
      new Detector(model, {}).release();
    } catch (cause) {
      const { expected, received } = cause instanceof TsgnError ? cause : {};
      const message = `${path} cannot be used. ${getErrorMessage(cause)}`;
      throw new TsgnError('INVALID_MODEL', message, {
        cause,
        ...(expected !== undefined && { expected, received }),
      });
    }
    throw error;
  }
}
