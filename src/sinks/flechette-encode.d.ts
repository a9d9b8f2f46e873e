// Flechette publishes the modules of its IPC encoder and their types in separate directories. They
// are not part of its documented API, so package.json requires an exact version.

declare module '@uwdata/flechette/src/encode/*' {
  export { Builder } from '@uwdata/flechette/dist/types/encode/builder.js';
  export { encodeDictionaryBatch } from '@uwdata/flechette/dist/types/encode/dictionary-batch.js';
  export { writeFooter } from '@uwdata/flechette/dist/types/encode/footer.js';
  export { writeMessage } from '@uwdata/flechette/dist/types/encode/message.js';
  export { encodeRecordBatch } from '@uwdata/flechette/dist/types/encode/record-batch.js';
  export { encodeSchema } from '@uwdata/flechette/dist/types/encode/schema.js';
  export { MemorySink } from '@uwdata/flechette/dist/types/encode/sink.js';
}
