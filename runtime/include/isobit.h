/* The interface of isobit's runtime. The first part is what a compiled module exports and what the runtime gives it.
 * Programs that load and call modules need only the constants and the second part, "Calling modules".
 *
 * This header is the one definition. The Rust side, runtime/src/abi.rs, is generated from it. */
#ifndef ISOBIT_H
#define ISOBIT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised with every change to a layout, to a contract below, or to the metadata. */
#define ISOBIT_ABI_VERSION 1
#define ISOBIT_MAX_RANK 12
#define ISOBIT_MAX_ASSERT_VALUES 4

/* The one symbol that a module exports: an isobit_table. */
#define ISOBIT_TABLE_SYMBOL "isobit_module_table"
/* The ELF section that holds a module's metadata as JSON and nothing else. The runtime reads it from the file, so
 * that it can refuse a cut, foreign or outdated library, or one for another processor, without loading it. */
#define ISOBIT_METADATA_SECTION ".isobit.metadata"

/* What entries and tasks return. */
#define ISOBIT_OK 0
#define ISOBIT_FAILED 1

/* Element types. A bool is a byte, true when it is not 0. */
#define ISOBIT_BOOL 0
#define ISOBIT_I8 1
#define ISOBIT_I16 2
#define ISOBIT_I32 3
#define ISOBIT_I64 4
#define ISOBIT_U8 5
#define ISOBIT_U16 6
#define ISOBIT_U32 7
#define ISOBIT_U64 8
#define ISOBIT_F16 9
#define ISOBIT_BF16 10
#define ISOBIT_F32 11
#define ISOBIT_F64 12
/* These take a byte for each element, and are in its low bits. */
#define ISOBIT_F8E4M3FN 13
#define ISOBIT_F8E4M3FNUZ 14
#define ISOBIT_F8E5M2 15
#define ISOBIT_F8E5M2FNUZ 16
#define ISOBIT_F8E8M0 17
#define ISOBIT_F6E2M3 18
#define ISOBIT_F6E3M2 19
#define ISOBIT_F4E2M1 20
#define ISOBIT_I4 21
#define ISOBIT_U4 22
#define ISOBIT_I2 23
#define ISOBIT_U2 24

/* The header of counted memory. Generated code holds a buffer as a pair: its data, and its owner, which is this
 * header, or null for arguments, constants and stack buffers. It only reads these fields. */
typedef struct isobit_buffer {
  /* Never null. Code may assume no more than the alignment of one element. */
  void *data;
  /* The room at `data`. */
  int64_t bytes;
  /* Changed atomically. */
  int64_t references;
} isobit_buffer;

/* An argument or a result. Capacity, offset, sizes and strides count elements. The fields that matter depend on the
 * port's kind, and the others are undefined:
 *
 *   scalar   bits
 *   tensor   base, owner, sizes; it is dense and row-major
 *   memref   base, owner, capacity, offset, sizes, strides
 *
 * A port of open rank adds `rank`, and has all ISOBIT_MAX_RANK sizes and strides, the unused ones being 1 and 0.
 *
 * An argument has been checked against the signature. It is borrowed, its owner is null, and its dtype, rank and
 * capacity (a tensor's number of elements) are always set. A result holds one reference to its owner. */
typedef struct isobit_descriptor {
  int32_t dtype;
  int32_t rank;
  /* A scalar's value, zero-extended. */
  uint64_t bits;
  void *base;
  isobit_buffer *owner;
  int64_t capacity;
  int64_t offset;
  int64_t sizes[ISOBIT_MAX_RANK];
  int64_t strides[ISOBIT_MAX_RANK];
} isobit_descriptor;

/* Why a call failed. */
typedef struct isobit_error {
  /* An index into the metadata's `sites`, or -1 if no check has failed. */
  int64_t site;
  /* What the `{}`s in the site's message stand for. */
  int64_t values[ISOBIT_MAX_ASSERT_VALUES];
} isobit_error;

typedef struct isobit_context isobit_context;

/* The body of a parallel loop. It uses the context that it is given, never the one of the code around it, and ends
 * with as many references to the buffers in `captures` as it began with. */
typedef int32_t (*isobit_task)(isobit_context *context, void *captures, int64_t index);

/* The state of one call on one thread, and the services of the runtime.
 *
 * To fail, code fills in `error` and returns ISOBIT_FAILED, as does every caller up to the entry. Nothing is released
 * on the way: the runtime frees whatever the call still holds. */
struct isobit_context {
  isobit_error error;
  uint64_t seed;
  /* Starts at 0. Generated code counts it up itself, outside tasks only. */
  int64_t ticks;
  /* How many threads may run tasks: at least 1, and the same throughout a call. */
  int64_t threads;
  /* Never null. Once what it points at is not 0, code returns ISOBIT_FAILED in place of its next call or its next
   * iteration of a while loop or an outer for loop, leaving `error` alone. */
  const volatile int32_t *interrupted;

  /* Undefined memory for `count` elements, with one reference. Null if there is no such memory, which covers a count
   * that is negative or too large, so a product that overflows is passed as -1. The caller then fails. */
  isobit_buffer *(*allocate)(isobit_context *context, int64_t count, int64_t element_bytes);
  /* Like `allocate` for `capacity` elements, of which the first `used` are copied from `data`. */
  isobit_buffer *(*clone)(isobit_context *context, const void *data, int64_t used, int64_t capacity,
                          int64_t element_bytes);
  /* Returns `owner` if it is not null, has one reference and has room for `capacity` elements; code may test that
   * itself. Otherwise clones, to twice the capacity if that is more than `used`, and releases `owner`. */
  isobit_buffer *(*reuse)(isobit_context *context, const void *data, isobit_buffer *owner, int64_t used,
                          int64_t capacity, int64_t element_bytes);
  /* Both do nothing to a null owner. */
  void (*retain)(isobit_buffer *owner);
  void (*release)(isobit_context *context, isobit_buffer *owner);

  /* Runs `task` for each index in [0, count). If one fails, others may be skipped, and its error becomes this
   * context's. */
  int32_t (*parallel_for)(isobit_context *context, isobit_task task, void *captures, int64_t count);

  /* Writes the positions of the `count` smallest of `length` signed keys of 4 or 8 bytes, smallest first, ties in
   * order of position. Returns ISOBIT_FAILED if there is no memory to work in; the caller then fails. */
  int32_t (*sort)(isobit_context *context, const void *keys, int64_t key_bytes, int64_t length, int64_t *positions,
                  int64_t count);

  /* Portable math. `function` is a position in the IR's `MathFn::ALL`; one of one operand ignores `b`. */
  float (*libm_f32)(int32_t function, float a, float b);
  double (*libm_f64)(int32_t function, double a, double b);
};

/* A function that users can call. It is reentrant, and has one descriptor for each port of its signature. */
typedef int32_t (*isobit_entry)(isobit_context *context, const isobit_descriptor *arguments,
                                isobit_descriptor *results);

typedef struct isobit_table {
  uint32_t abi_version;
  uint32_t entry_count;
  /* In the order of the metadata's `entries`. */
  const isobit_entry *entries;
} isobit_table;

/* Calling modules.
 *
 * All functions may be used from any number of threads at once. After a failure, isobit_last_error says why. */

typedef struct isobit_module isobit_module;

/* An argument or a result. A scalar has rank 0. */
typedef struct isobit_array {
  int32_t dtype;
  int32_t rank;
  int64_t shape[ISOBIT_MAX_RANK];
  /* In bytes, one for each axis; or null for row-major order without gaps, which results always have. */
  const int64_t *strides;
  /* An argument's elements are only written if its parameter is a memref. */
  void *data;
  /* What isobit_free gives back. Ignored in arguments. */
  void *owner;
} isobit_array;

/* All zeros are the defaults. */
typedef struct isobit_options {
  /* The most threads to use, the caller's included. 0 means one for each processor. */
  uint32_t threads;
  /* If 0, each call draws its own seed for random ops. */
  uint32_t has_seed;
  uint64_t seed;
  /* If not null, setting this to anything but 0 stops the call. A signal handler may do so. */
  const volatile int32_t *interrupt;
} isobit_options;

/* Loads what `isobit compile` wrote. Null on failure. */
isobit_module *isobit_load(const char *path);
/* Results stay valid after this. Does nothing to null. */
void isobit_unload(isobit_module *module);

/* The number of the function of this name, or of the only function if `name` is null. -1 on failure. */
int32_t isobit_find(const isobit_module *module, const char *name);
/* The functions, in order of their numbers, with their names and signatures: JSON that lives as long as the module. */
const char *isobit_describe(const isobit_module *module);

/* Returns ISOBIT_OK and fills in `results`, or returns ISOBIT_FAILED and leaves nothing to free. Both counts have to
 * be the function's. `options` may be null. */
int32_t isobit_call(const isobit_module *module, int32_t function, const isobit_array *arguments,
                    int32_t argument_count, isobit_array *results, int32_t result_count,
                    const isobit_options *options);
/* Gives a result's memory back to the pool, and clears its `data` and `owner`. */
void isobit_free(isobit_array *result);
/* Gives the memory that the pool keeps for later calls back to the system. */
void isobit_trim(void);

/* This thread's last error, with its source line. Valid until the thread's next failure. */
const char *isobit_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
