/* Calls a compiled module from C, with only the runtime.
 *
 *   isobit compile examples/softmax.mlir -o softmax.so
 *   cc examples/c/softmax.c -Itarget/dist/include target/dist/lib/libisobit.a -lm -o softmax
 *   ./softmax softmax.so
 */
#include <stdio.h>

#include "isobit.h"

static int fail(void) {
  fprintf(stderr, "%s\n", isobit_last_error());
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODULE\n", argv[0]);
    return 2;
  }
  isobit_module *module = isobit_load(argv[1]);
  if (!module) return fail();
  int32_t softmax = isobit_find(module, "softmax");
  if (softmax < 0) return fail();

  float logits[2][4] = {{1, 2, 3, 4}, {7, 7, 7, 7}};
  isobit_array x = {.dtype = ISOBIT_F32, .rank = 2, .shape = {2, 4}, .data = logits};
  isobit_array y;
  if (isobit_call(module, softmax, &x, 1, &y, 1, NULL) != ISOBIT_OK) return fail();

  const float *shares = y.data;
  for (int64_t at = 0; at < y.shape[0] * y.shape[1]; at++) {
    printf("%.4f%c", shares[at], (at + 1) % y.shape[1] ? ' ' : '\n');
  }
  isobit_free(&y);
  isobit_unload(module);
  return 0;
}
