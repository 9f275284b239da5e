import * as JSONSchema from '@effect/schema/JSONSchema';
import type * as Schema from '@effect/schema/Schema';
import { VERSION } from '@pawl/node';
import { BODY_SCHEMAS, MIN_OFFSET, MIN_OFFSET_PARAMETER, PARAMETER_KINDS, required } from '@pawl/protocol';
import type { AccessLevel, Content } from '@pawl/protocol';
import { PROBLEM_TYPE } from './problem';
import type { Route } from './route';

/** The empty requirement stands for a chain that has no such token. Other levels have no listed route. */
const SECURITY: Partial<Record<AccessLevel, readonly object[]>> = {
  public: [{}, { readToken: [] }, { submitToken: [] }, { adminToken: [] }],
  read: [{}, { readToken: [] }, { adminToken: [] }],
  'read-checkpoints': [{}, { readToken: [] }, { adminToken: [] }],
  submit: [{}, { submitToken: [] }, { adminToken: [] }],
  'read-or-submit': [{}, { readToken: [] }, { submitToken: [] }, { adminToken: [] }],
  admin: [{ adminToken: [] }],
};

/** The route table as an OpenAPI 3.1 document. */
export function describeApi(routes: readonly Route[]): Record<string, unknown> {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[route.path.replace('*}', '}')] ??= {})[route.method.toLowerCase()] = describeRoute(route);
  const bearer = (description: string): object => ({ type: 'http', scheme: 'bearer', description });
  return {
    openapi: '3.1.0',
    info: { title: 'Pawl', version: VERSION, summary: 'A crash-safe, verifiable transaction sequencer' },
    paths,
    components: {
      responses: {
        Problem: {
          description: 'Refused. Branch on `code`; 429 and 503 carry Retry-After.',
          content: describeContent({ [PROBLEM_TYPE]: { schema: 'Problem' } }),
        },
      },
      securitySchemes: {
        readToken: bearer("From the chain's readTokenEnv."),
        submitToken: bearer("From the chain's submitTokenEnv."),
        adminToken: bearer("From PAWL_ADMIN_TOKEN, or the data directory's admin.token."),
      },
    },
  };
}

function describeRoute({
  name,
  summary,
  method,
  path,
  access,
  parameters = {},
  body,
  answer,
}: Route): object {
  const all = {
    ...(path.includes('{chain}') && { chain: required('text', "The chain's name.") }),
    ...parameters,
    ...(method === 'GET' && { [MIN_OFFSET]: MIN_OFFSET_PARAMETER }),
  };
  const content = describeContent(answer);
  return {
    operationId: name,
    summary,
    security: SECURITY[access],
    parameters: Object.entries(all).map(([name, parameter]) => ({
      name,
      in: path.replace('*}', '}').includes(`{${name}}`) ? 'path' : 'query',
      description: parameter.description,
      required: parameter.required,
      schema: jsonSchema(PARAMETER_KINDS[parameter.kind].schema),
    })),
    requestBody: body && { required: true, content: describeContent(body) },
    responses: {
      200: { description: 'Done.', content },
      ...('wait' in parameters && {
        202: { description: 'The wait ended first: the status so far.', content },
      }),
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

function describeContent(content: Content): object {
  const entries = Object.entries(content).map(([type, shape]): [string, object] => [
    type,
    {
      schema:
        typeof shape === 'string'
          ? { type: 'string', description: shape }
          : jsonSchema(BODY_SCHEMAS[shape.schema]),
    },
  ]);
  return Object.fromEntries(entries);
}

/** Without the dialect and ids that effect adds, and open to the fields that a later version may add. */
function jsonSchema(schema: Schema.Schema.Any): unknown {
  const isNoise = (key: string, value: unknown): boolean =>
    key === '$schema' || key === '$id' || (key === 'additionalProperties' && value === false);
  return JSON.parse(
    JSON.stringify(JSONSchema.make(schema), (key, value: unknown) =>
      isNoise(key, value) ? undefined : value,
    ),
  );
}
