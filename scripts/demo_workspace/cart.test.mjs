import assert from "node:assert/strict";
import test from "node:test";
import { total } from "./cart.mjs";

test("counts every unit", () => {
  assert.equal(total([{ price: 250, quantity: 4 }], 10), 900);
});
