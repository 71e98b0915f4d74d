/* 100,000 calls of examples/lookup.mlir at changing sizes, one in ten of them refused. Prints the number refused, and
 * the peak memory in kilobytes after the first tenth and at the end. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "isobit.h"

static long peak_kb(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static float table[50][16];
static int64_t ids[3000];

static void refuses(isobit_module *module, int32_t function, isobit_array first, int32_t results, const char *why) {
  isobit_array arguments[] = {first, {.dtype = ISOBIT_I64, .rank = 1}}, result;
  assert(isobit_call(module, function, arguments, 2, &result, results, NULL) == ISOBIT_FAILED);
  assert(strstr(isobit_last_error(), why));
}

int main(int argc, char **argv) {
  assert(argc == 2 && !isobit_load("absent.so") && strstr(isobit_last_error(), "absent.so"));
  isobit_module *module = isobit_load(argv[1]);
  assert(module && isobit_find(module, NULL) == 0 && isobit_find(module, "other") == -1);
  assert(strstr(isobit_describe(module), "\"lookup\""));
  refuses(module, 1, (isobit_array){0}, 1, "no function number 1");
  refuses(module, 0, (isobit_array){0}, 2, "room for 2");
  refuses(module, 0, (isobit_array){.dtype = 99}, 1, "unknown element type");
  refuses(module, 0, (isobit_array){.rank = 13}, 1, "rank 13");
  refuses(module, 0, (isobit_array){.rank = 1, .shape = {-1}}, 1, "negative size");
  refuses(module, 0, (isobit_array){.rank = 1, .shape = {1}}, 1, "no data");

  for (int row = 0; row < 50; row++) table[row][14] = row;
  for (int at = 0; at < 3000; at++) ids[at] = rand() % 50;
  const int64_t every_other_column[] = {sizeof table[0], 2 * sizeof(float)};
  long refused = 0, warm = 0;
  for (int call = 0; call < 100000; call++) {
    int64_t count = 500 + rand() % 2500;
    isobit_array rows, arguments[] = {
      {.dtype = ISOBIT_F32, .rank = 2, .shape = {call % 10 ? 50 : 1, 8}, .strides = every_other_column, .data = table},
      {.dtype = ISOBIT_I64, .rank = 1, .shape = {count}, .data = ids},
    };
    if (isobit_call(module, 0, arguments, 2, &rows, 1, &(isobit_options){.threads = 2}) == ISOBIT_OK) {
      assert(rows.shape[0] == count && ((float *)rows.data)[8 * count - 1] == ids[count - 1]);
      isobit_free(&rows);
    } else {
      refused++;
    }
    if (call == 10000) warm = peak_kb();
  }
  isobit_unload(module);
  isobit_trim();
  printf("%ld %ld %ld\n", refused, warm, peak_kb());
}
