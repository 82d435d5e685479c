// Reads {path, columns, decisions} as JSON, and prints the value of each decision for each row.
import { readFileSync } from "node:fs";
import { Context, Definition, Environment } from "dmn-elements";
import { DmnModdle } from "dmn-moddle";
import { evaluate, unaryTest } from "feelin";

// feelin parses a text each time that it evaluates it, so its results are kept, by the values that the text names.
function remembered(compute) {
  const texts = new Map();
  return (text, context) => {
    if (!texts.has(text)) texts.set(text, { words: [...new Set(["?", ...(text.match(/\w+/g) ?? [])])], results: new Map() });
    const { words, results } = texts.get(text);
    const named = words.filter((word) => Object.hasOwn(context, word)).map((word) => [word, context[word]]);
    const key = JSON.stringify(named);
    if (!results.has(key)) results.set(key, compute(text, Object.fromEntries(named)).value);
    return results.get(key);
  };
}

const { path, columns, decisions } = JSON.parse(readFileSync(0, "utf8"));
const { rootElement } = await new DmnModdle().fromXML(readFileSync(path, "utf8"));
const expressions = { resolveExpression: remembered(evaluate), unaryTest: remembered(unaryTest) };
const definition = new Definition(new Context(rootElement, new Environment({ expressions })));

const rows = [];
for (const at of Object.values(columns)[0].keys()) {
  const row = Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[at]]));
  rows.push(await Promise.all(decisions.map((id) => definition.evaluate(id, row))));
}
console.log(JSON.stringify(rows));
