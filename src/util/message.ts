// Messages that refer to options structurally, so that each interface can spell them its own way.

import { formatValue } from './format.ts';

/** A library option that a message mentions, optionally with a value. */
export interface OptionReference {
  option: string;
  value?: unknown;
}

/** Renders one `OptionReference`. The CLI's formatter returns the flag that sets the option. */
export type OptionFormatter = (option: string, value?: unknown) => string;

/** Plain data, which can be sent to another thread or process. */
export type MessagePart = string | OptionReference;

const formatLibraryOption: OptionFormatter = (option, value) =>
  value === undefined ? option : `${option}: ${formatValue(value)}`;

/** Text with references to options. Create it with the template tag `msg`. */
export class Message {
  readonly parts: readonly MessagePart[];

  constructor(parts: readonly MessagePart[]) {
    this.parts = parts;
  }

  static from(text: string | Message): Message {
    return typeof text === 'string' ? new Message([text]) : text;
  }

  static join(texts: readonly (string | Message)[], separator: string): Message {
    return new Message(texts.flatMap((text) => [separator, ...Message.from(text).parts]).slice(1));
  }

  /** Without `formatOption`, options are spelled as in a library call: `hops: 2`. */
  format(formatOption = formatLibraryOption): string {
    return this.parts
      .map((part) => (typeof part === 'string' ? part : formatOption(part.option, part.value)))
      .join('');
  }
}

export function citeOption(option: string, value?: unknown): Message {
  return new Message([{ option, value }]);
}

/** A template tag that keeps the option references of interpolated messages. */
export function msg(
  literals: TemplateStringsArray,
  ...values: (string | number | Message)[]
): Message {
  return new Message(
    literals.flatMap((literal, index) => {
      const value = values[index] ?? '';
      return [literal, ...(value instanceof Message ? value.parts : [String(value)])];
    }),
  );
}
