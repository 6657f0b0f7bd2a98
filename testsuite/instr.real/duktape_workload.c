// A script for Duktape that makes many calls. The arguments are how many rounds, and
// how many errors to throw and catch in each.
#include "duktape.h"

#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "(function (rounds, errors) {"
    "  function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
    "  function Item(weight) { this.weight = weight; }"
    "  Item.prototype.doubled = function () { return 2 * this.weight; };"
    "  var total = 0;"
    "  while (rounds--) {"
    "    var items = [], index = {}, i;"
    "    total += fib(19);"
    "    for (i = 0; i < 2000; i++) items.push(new Item(i));"
    "    items.map(function (item) { return item.doubled(); })"
    "         .forEach(function (weight) { total += Math.floor(weight / 7); });"
    "    for (i = 0; i < 1500; i++) index['key' + i] = ('key' + i).slice(2).toUpperCase();"
    "    total += Object.keys(JSON.parse(JSON.stringify(index))).length;"
    "    for (i = 0; i < errors; i++)"
    "      try { [i].forEach(function () { null.missing(); }); } catch (error) { total++; }"
    "  }"
    "  return total;"
    "})";

int main(int argc, char **argv) {
  duk_context *context = duk_create_heap_default();
  duk_eval_string(context, script);
  duk_push_int(context, argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1);
  duk_push_int(context, argc > 2 ? (int)strtol(argv[2], NULL, 10) : 50);
  duk_call(context, 2);
  puts(duk_safe_to_string(context, -1));
  duk_destroy_heap(context);
  return 0;
}
