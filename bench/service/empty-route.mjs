// The baseline for the example service: a route that parses the request body and discards it.

import Fastify from 'fastify';

const app = Fastify();
app.post('/score', () => ({}));
console.log(`Listening on ${await app.listen({ host: '127.0.0.1', port: 0 })}`);
