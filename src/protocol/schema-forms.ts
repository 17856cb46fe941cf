// A JSON Schema as the list of forms that a value may take, so that two spellings of one schema look alike.

import { isObject, type JsonObject, objectOr, textsIn, typeOf } from '../records/json.ts';
import { keysOf, valuePointedAt } from './json-pointer.ts';

/** A schema of one type, with no reference or union at its top. */
export interface Form extends JsonObject {
  type: string;
  enum?: unknown[];
}

const ALL_TYPES = ['string', 'number', 'boolean', 'null', 'array', 'object'];
/** Unions inside allOf multiply. */
const MAX_FORMS = 2000;
const MAX_NESTING = 32;

export class TooIntricate extends Error {}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const typeOfValue = (value: unknown): string => (Number.isInteger(value) ? 'integer' : typeOf(value));

/** Whether every value of the type `inner` is one of `outer`. */
export const covers = (outer: string, inner: string): boolean =>
  outer === inner || (outer === 'number' && inner === 'integer');

function ownForms({ $ref, allOf, anyOf, oneOf, nullable, const: only, ...own }: JsonObject): Form[] {
  const stated = own.type === undefined ? ALL_TYPES : [...textsIn(own.type), ...(nullable === true ? ['null'] : [])];
  const values = only === undefined ? own.enum : [only];
  if (!Array.isArray(values)) return stated.map((type) => ({ ...own, type, enum: undefined }));
  return [...new Set(values.map(typeOfValue))]
    .filter((type) => stated.some((each) => covers(each, type)))
    .map((type) => ({ ...own, type, enum: values.filter((value) => typeOfValue(value) === type) }));
}

/** The form that meets both; none if their types differ. */
function bothOf(a: Form, b: Form): Form[] {
  if (!covers(a.type, b.type) && !covers(b.type, a.type)) return [];
  const properties = { ...objectOr(b.properties), ...objectOr(a.properties) };
  const required = [...textsIn(a.required), ...textsIn(b.required)];
  const type = covers(a.type, b.type) ? b.type : a.type;
  return [{ ...b, ...a, type, enum: a.enum ?? b.enum, properties, required }];
}

/** The forms of the schemas in one document. */
export class Forms {
  readonly #known = new Map<unknown, Form[]>();

  constructor(private readonly root: unknown) {}

  of(schema: unknown, nesting = 0): Form[] {
    if (nesting > MAX_NESTING) throw new TooIntricate();
    const forms = this.#known.get(schema) ?? this.#expand(schema, nesting + 1);
    this.#known.set(schema, forms);
    return forms;
  }

  #expand(schema: unknown, nesting: number): Form[] {
    if (!isObject(schema)) return schema === false ? [] : ownForms({});
    const { $ref, allOf, anyOf, oneOf } = schema;
    const parts = [...(typeof $ref === 'string' ? [this.#resolve($ref)] : []), ...listOf(allOf)];
    const unions = [...parts.map((part) => [part]), ...[anyOf, oneOf].filter(Array.isArray)];
    return unions.reduce<Form[]>((forms, union) => {
      const options = union.flatMap((option) => this.of(option, nesting));
      if (forms.length * options.length > MAX_FORMS * ALL_TYPES.length) throw new TooIntricate();
      return forms.flatMap((form) => options.flatMap((option) => bothOf(form, option)));
    }, ownForms(schema));
  }

  /** A reference to another document is not fetched, and stands for a schema that only its address tells apart. */
  #resolve(reference: string): unknown {
    return valuePointedAt(this.root, keysOf(reference)) ?? { $id: reference };
  }
}
