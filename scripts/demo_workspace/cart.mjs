/** The price in cents, less a discount. */
export function total(items, percent = 0) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return Math.round(sum * (1 - percent / 100));
}
