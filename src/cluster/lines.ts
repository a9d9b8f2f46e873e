import type { Readable } from 'node:stream';

/** Yields the text of `stream` in chunks of complete lines. An unterminated last line is dropped. */
export async function* readCompleteLines(stream: Readable): AsyncGenerator<string> {
  let partialLine = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const text = partialLine + String(chunk);
    const end = text.lastIndexOf('\n') + 1;
    partialLine = text.slice(end);
    if (end > 0) yield text.slice(0, end);
  }
}
