import { expect, test } from '@jest/globals';
import { callable } from './origins.js';

const HOME = 'https://agent.example';

const called = (url: string, first: string, ...others: string[]) =>
  callable([{ url: first }, ...others.map((url) => ({ url }))], { url, origins: ['https://api.example'] }).map(
    (one) => one.url,
  );

test.each([
  [HOME, `${HOME}:443/a2a`, `${HOME}/a2a`],
  [HOME, 'https://api.example/v1', 'https://api.example/v1'],
  [HOME, 'http://0.0.0.0:443/a2a', `${HOME}/a2a`],
  [HOME, 'https://localhost//other.example/', `${HOME}//other.example/`],
  ['http://agent.example:9999/x', 'http://localhost:9999/a2a?v=1', 'http://agent.example:9999/a2a?v=1'],
  ['http://agent.example:9999', 'http://127.0.0.1:9999', 'http://agent.example:9999/'],
  ['http://127.0.0.1:9999', 'http://[::1]:9999', 'http://127.0.0.1:9999/'],
  ['http://localhost:9999', 'http://localhost:8000', 'http://localhost:8000/'],
  ['http://127.0.0.2', 'https://other.example', 'https://other.example/'],
])('a card from %s that names %s is called at %s', (url, named, meant) => {
  expect(called(url, named)).toEqual([meant]);
});

test.each([
  [HOME, 'https://other.example'],
  [HOME, 'http://agent.example'],
  [HOME, 'https://agent.example:8443'],
  [HOME, 'http://api.example'],
  [HOME, 'http://localhost'],
  [HOME, 'http://127.0.0.1:6379'],
  ['http://127.0.0.1.example', 'https://other.example'],
])('a card from %s may not name %s, and the error says what to write', (url, named) => {
  expect(() => called(url, `${named}/a2a`)).toThrow(`origins: ["${named}"]`);
});

test.each([HOME, 'http://localhost:1'])('an interface at %s itself leaves the others out', (url) => {
  expect(called(url, 'https://other.example/', `${url}/b`)).toEqual([`${url}/b`]);
});
