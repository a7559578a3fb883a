/* Tadpole's C API. Every function may be called from any thread.
 *
 * A function that can fail returns a tp_error*: null is success, and anything else is the caller's to release
 * with tp_error_free. A failed call leaves every tensor as it was. */
#ifndef TADPOLE_TADPOLE_H
#define TADPOLE_TADPOLE_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#include "tadpole/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99 */

/* DLPack's type code for bool (8 bits), which DLPack 0.6 does not name. */
#define TP_DL_BOOL 6

/* ---- Errors ---- */

typedef struct tp_error tp_error;

enum {
  TP_OK = 0,
  TP_ERROR_INVALID_ARGUMENT = 1,
  TP_ERROR_UNKNOWN_OP = 2,
  TP_ERROR_INDEX_OUT_OF_RANGE = 3,
  TP_ERROR_OUT_OF_MEMORY = 4,
  TP_ERROR_UNSUPPORTED = 5,  /* an op, type or device that this build leaves out */
  TP_ERROR_NEEDS_VALUES = 6, /* tp_op_infer: the shape depends on an input that came without data */
  TP_ERROR_FILE = 7,
  TP_ERROR_INTERNAL = 8
};

/* TP_OK and "" for null. The message lives as long as the error. */
TADPOLE_API int32_t tp_error_code(const tp_error* error);
TADPOLE_API const char* tp_error_message(const tp_error* error);
TADPOLE_API void tp_error_free(tp_error* error);

/* 1 for a TP_ERROR_INVALID_ARGUMENT whose cause is an element type or the kind of a named argument, and 0 for
 * any other error or null. */
TADPOLE_API int32_t tp_error_is_type_error(const tp_error* error);

/* ---- The library and the machine ---- */

TADPOLE_API const char* tp_version(void);     /* "major.minor.patch" */
TADPOLE_API const char* tp_simd_target(void); /* "avx512", "avx2", "sse4", "neon" or "baseline" */

/* The most threads that one call uses, the caller's included. Setting 0 restores the default. */
TADPOLE_API int32_t tp_thread_limit(void);
TADPOLE_API tp_error* tp_set_thread_limit(int32_t threads);

/* The host memory that the library has allocated for tensors and scratch, and not yet freed. Mapped files and
 * GPU memory do not count. */
TADPOLE_API size_t tp_allocated_bytes(void);

/* Frees the large blocks that the library keeps for reuse, which are at most 256 MiB in all. */
TADPOLE_API void tp_release_cached_memory(void);

/* The devices that ops can run on; the CPU is the first. */
TADPOLE_API size_t tp_device_count(void);
TADPOLE_API tp_error* tp_device_at(size_t index, DLDevice* device);

/* ---- Finding and describing ops. An op and its strings live as long as the process. ---- */

typedef struct tp_op tp_op;

TADPOLE_API tp_error* tp_op_find(const char* name, const tp_op** op);
TADPOLE_API tp_error* tp_op_find_hash(uint64_t hash, const tp_op** op);

/* Loads a shared library, which runs its code, and registers all the ops that it declares, or none. The
 * library stays loaded, and loading it again changes nothing. */
TADPOLE_API tp_error* tp_load_ops(const char* path);

TADPOLE_API size_t tp_op_count(void);
TADPOLE_API const tp_op* tp_op_at(size_t index); /* in order of name; null past the end */

TADPOLE_API const char* tp_op_name(const tp_op* op);
TADPOLE_API const char* tp_op_summary(const tp_op* op);
TADPOLE_API uint64_t tp_op_hash(const tp_op* op);
TADPOLE_API const char* tp_op_synonym(const tp_op* op, size_t index); /* null past the end */

enum { TP_PARAM_INPUT, TP_PARAM_OUTPUT, TP_PARAM_IARG, TP_PARAM_TARG, TP_PARAM_BARG, TP_PARAM_DARG };

enum {
  TP_PARAM_REQUIRED,
  TP_PARAM_DEFAULTED,
  TP_PARAM_OPTIONAL, /* may be left out, and has no default */
  TP_PARAM_LIST      /* an op's lists share the remaining iargs equally, one list after another; a list of
                        inputs takes all the remaining inputs, and at least one */
};

typedef struct tp_param {
  size_t struct_size; /* set to sizeof(tp_param) before the call */
  const char* name;
  const char* help;
  int32_t presence;
  int64_t default_iarg; /* of a defaulted parameter, the field of its kind is set */
  double default_targ;
  uint8_t default_barg;
  DLDataType default_darg;
  const char* types;        /* what an input accepts, in words; "" for the other kinds */
  uint8_t read_on_cpu;      /* an input that may be on the CPU when the others are on a GPU */
  uint8_t broadcasts;       /* an input of values that may be a scalar beside the others so marked */
  const char* choice_type;  /* of an iarg that is a named choice, a name for its enum; otherwise "" */
  const char* numbers_like; /* the input beside which a plain number given for this one stands, or "" */
} tp_param;

/* `kind` is TP_PARAM_INPUT to TP_PARAM_DARG; `index` is the position in that list of a tp_call. */
TADPOLE_API size_t tp_op_param_count(const tp_op* op, int32_t kind);
TADPOLE_API tp_error* tp_op_param(const tp_op* op, int32_t kind, size_t index, tp_param* param);

/* Whether the input takes that type, in this build. */
TADPOLE_API int32_t tp_op_accepts(const tp_op* op, size_t input, DLDataType type);

/* The word for one value of an iarg that is a named choice. Values count from 0; null past the end. */
TADPOLE_API const char* tp_op_choice(const tp_op* op, size_t iarg, int64_t value);

/* The type that a plain number takes beside a tensor: the tensor's, unless that is of a lower kind. An
 * integer is then int64, and a float is float64. `kind` is TP_ARGUMENT_BOOL, TP_ARGUMENT_INT or
 * TP_ARGUMENT_FLOAT. */
TADPOLE_API tp_error* tp_number_type(int32_t kind, DLDataType beside, DLDataType* type);

/* ---- Running ops ---- */

typedef struct tp_deferred tp_deferred;

enum { TP_ARGUMENT_INT, TP_ARGUMENT_FLOAT, TP_ARGUMENT_BOOL, TP_ARGUMENT_TYPE, TP_ARGUMENT_LIST };

/* An argument by name. Only the fields of its kind are read. */
typedef struct tp_argument {
  const char* name;
  int32_t kind;
  int64_t iarg;
  double targ;
  uint8_t barg;
  DLDataType darg;
  const int64_t* list;
  size_t list_length;
} tp_argument;

/* Flags of a tp_call. */
enum {
  /* An element-wise op, pad or a slice lays the axes of a new output out in the order of its inputs'. That is
   * faster if they are transposed. Other ops still give C order. */
  TP_CALL_KEEP_LAYOUT = 1
};

/* Null strides mean C order. Arguments left off the end of a list take their defaults. */
typedef struct tp_call {
  size_t struct_size; /* sizeof(tp_call): fields are only ever appended */
  const DLTensor* inputs;
  size_t num_inputs;
  const int64_t* iargs;
  size_t num_iargs;
  const double* targs;
  size_t num_targs;
  const uint8_t* bargs;
  size_t num_bargs;
  const DLDataType* dargs;
  size_t num_dargs;
  void* stream;          /* cudaStream_t, for CUDA tensors */
  tp_deferred* deferred; /* for CUDA tensors: if not null, the call never waits, and bad values go here */
  const tp_argument* arguments; /* by name, in place of the four lists above */
  size_t num_arguments;

  /* Null, or a name for each of an op's inputs. The first ones may be null, and go by position. An optional
   * input that is left out is skipped, and the name of a list may repeat. */
  const char* const* input_names;

  uint64_t flags; /* 0, or TP_CALL_KEEP_LAYOUT */
} tp_call;

/* Owns its tensors, which never alias an input. They are in C order, unless loaded from a file or made with
 * TP_CALL_KEEP_LAYOUT. On a GPU they are freed in the order of the stream that made them, which must outlive
 * the result. */
typedef struct tp_result tp_result;

TADPOLE_API size_t tp_result_count(const tp_result* result);
TADPOLE_API const DLTensor* tp_result_tensor(const tp_result* result, size_t index); /* null past the end */
TADPOLE_API void tp_result_free(tp_result* result);

TADPOLE_API tp_error* tp_op_run(const tp_op* op, const tp_call* call, tp_result** result);

/* Outputs have the result's type and shape, and any strides. They may overlap inputs. */
TADPOLE_API tp_error* tp_op_run_into(const tp_op* op, const tp_call* call, const DLTensor* outputs,
                                     size_t num_outputs);

/* Called on the calling thread, once for each output, when its shape is known. `output` describes it as
 * tp_op_run would lay it out: set `data` (and, if you wish, `byte_offset` and the strides) and return 0, or
 * return anything else to fail the call. The shape and strides arrays are valid only during the callback. */
typedef int32_t (*tp_allocator)(void* context, size_t index, DLTensor* output);

TADPOLE_API tp_error* tp_op_run_with_allocator(const tp_op* op, const tp_call* call, tp_allocator allocator,
                                               void* context);

/* The outputs' types and shapes, as tensors with null data. An input's data may be null too, unless a shape
 * depends on its values. */
TADPOLE_API tp_error* tp_op_infer(const tp_op* op, const tp_call* call, tp_result** result);

/* The same for a compiler that tracks shapes: where a built-in op would count in its data, as nonzero does,
 * it takes `count` as the answer. */
TADPOLE_API tp_error* tp_op_infer_with_count(const tp_op* op, const tp_call* call, int64_t count,
                                             tp_result** result);

/* ---- Exchanging tensors with other libraries ---- */

/* DLPack 1 defines it. With an older dlpack.h, these functions are all that you need to use one. */
struct DLManagedTensorVersioned;

/* One tensor of a result, with no copy. It is writable, and keeps its memory alive until its deleter is
 * called, on any thread, before or after tp_result_free. */
TADPOLE_API tp_error* tp_result_export(const tp_result* result, size_t index,
                                       struct DLManagedTensorVersioned** managed);

/* Describe a managed tensor for any function that reads a DLTensor, or for one that writes it. Both refuse a
 * major version other than 1, and the second refuses a read-only tensor. `managed` stays yours, and the
 * description is valid for as long as it lives. */
TADPOLE_API tp_error* tp_managed_as_input(const struct DLManagedTensorVersioned* managed, DLTensor* input);
TADPOLE_API tp_error* tp_managed_as_output(const struct DLManagedTensorVersioned* managed, DLTensor* output);

/* Calls the deleter of a managed tensor of any library and version, if it has one. */
TADPOLE_API void tp_managed_free(struct DLManagedTensorVersioned* managed);

/* ---- Files and text ---- */

/* A regular file is mapped: do not truncate it or rewrite it in place while the result lives. Writing to the
 * tensor leaves the file as it is. */
TADPOLE_API tp_error* tp_load_npy(const char* path, tp_result** result);

/* The name may have or lack ".npy", and "" stands for the only array. A selective build has no archives. */
TADPOLE_API tp_error* tp_load_npz(const char* path, const char* name, tp_result** result);

/* The path is that of a safetensors file, or of a sharded model's model.safetensors.index.json. */
TADPOLE_API tp_error* tp_load_safetensors(const char* path, const char* name, tp_result** result);

/* Replaces the file in one step, or fails and leaves it as it was. */
TADPOLE_API tp_error* tp_save_npy(const char* path, const DLTensor* tensor);

/* The type and shape, then at most 1,000 elements; the layout may change. */
TADPOLE_API tp_error* tp_to_string(const DLTensor* tensor, char** text);

/* Releases text or bytes that a function gave. */
TADPOLE_API void tp_buffer_free(void* buffer);

/* ---- GPUs. A stream is a cudaStream_t, or null for the default one; the CPU ignores it. ---- */

/* Copy any layout within a device, or between the CPU and a GPU, which waits for the stream. `to` has the
 * type and shape of `from`. */
TADPOLE_API tp_error* tp_copy(const DLTensor* from, DLDevice device, void* stream, tp_result** result);
TADPOLE_API tp_error* tp_copy_into(const DLTensor* from, const DLTensor* to, void* stream);

TADPOLE_API tp_error* tp_synchronize(DLDevice device, void* stream);

/* Makes a result safe to use on a second stream, which must then outlive it. That stream waits for the work
 * queued so far on the one that made the result, and the memory is freed only after the work of both. */
TADPOLE_API tp_error* tp_result_share_with_stream(const tp_result* result, void* stream);

/* Collects the bad indices and settings of calls on one stream at a time. It must outlive the work, and any
 * CUDA graph, that uses it. A check waits for the stream, and returns the first since the last check. */
TADPOLE_API tp_error* tp_deferred_create(DLDevice device, tp_deferred** deferred);
TADPOLE_API tp_error* tp_deferred_check(tp_deferred* deferred, void* stream);
TADPOLE_API void tp_deferred_free(tp_deferred* deferred);

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
