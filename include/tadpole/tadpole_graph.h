/* Tadpole's C API for graphs of ops: built or loaded once, then run with one call. Errors are as in
 * tadpole.h. Strings are UTF-8 and end in a zero byte. A failed call sets the pointer that it was to give to
 * null. */
#ifndef TADPOLE_TADPOLE_GRAPH_H
#define TADPOLE_TADPOLE_GRAPH_H

#include "tadpole/tadpole.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C99 */

/* ---- Loading and saving ---- */

/* A checked and planned graph. It is immutable, and many threads may use it at once. */
typedef struct tp_graph tp_graph;

/* A graph file, or the JSON form. A graph file is mapped: do not truncate it or rewrite it in place. */
TADPOLE_API tp_error* tp_graph_load(const char* path, tp_graph** graph);

/* The contents of a graph file, or the JSON form, which needs no zero byte. Neither is kept. */
TADPOLE_API tp_error* tp_graph_from_bytes(const void* bytes, size_t size, tp_graph** graph);
TADPOLE_API tp_error* tp_graph_from_json(const char* text, size_t size, tp_graph** graph);

TADPOLE_API void tp_graph_free(tp_graph* graph);

/* Replaces the file in one step, or fails and leaves it as it was. */
TADPOLE_API tp_error* tp_graph_save(const tp_graph* graph, const char* path);

/* What tp_graph_save would write; release it with tp_buffer_free. */
TADPOLE_API tp_error* tp_graph_to_bytes(const tp_graph* graph, void** bytes, size_t* size);

/* ---- Describing. Names and shapes live as long as the graph. ---- */

typedef struct tp_graph_input {
  size_t struct_size; /* set to sizeof(tp_graph_input) before the call */
  const char* name;
  DLDataType dtype;
  int32_t ndim;
  const int64_t* shape;       /* -1 where the dimension is a symbol */
  const char* const* symbols; /* null where it is fixed; a builder takes a null array for no symbols */
} tp_graph_input;

TADPOLE_API size_t tp_graph_input_count(const tp_graph* graph);
TADPOLE_API tp_error* tp_graph_input_at(const tp_graph* graph, size_t index, tp_graph_input* input);
TADPOLE_API size_t tp_graph_output_count(const tp_graph* graph);
TADPOLE_API const char* tp_graph_output_name(const tp_graph* graph, size_t index); /* null past the end */

/* Describes an output as an input is described, as far as that is known before a run. A length that only a
 * run tells is -1, with a null symbol. If ndim is -1, only the name is known. */
TADPOLE_API tp_error* tp_graph_output_at(const tp_graph* graph, size_t index, tp_graph_input* output);

enum { TP_DESCRIBE_TEXT, TP_DESCRIBE_DOT };

/* The inferred shapes and the plan, for people or for Graphviz; the layout may change. Release the text
 * with tp_buffer_free. */
TADPOLE_API tp_error* tp_graph_describe(const tp_graph* graph, int32_t format, char** text);

/* ---- Running ---- */

/* The call has the inputs in their declared order, a stream and deferred as for an op, and no arguments. The
 * result has the outputs in their declared order, and may outlive the graph. */
TADPOLE_API tp_error* tp_graph_run(const tp_graph* graph, const tp_call* call, tp_result** result);

/* ---- Building ---- */

/* Serves one thread at a time, and copies all that it is given. Inputs, constants and nodes' outputs share
 * one set of names, and may be added in any order: how they fit together is checked by tp_graph_build. A
 * failed call leaves the builder as it was. */
typedef struct tp_graph_builder tp_graph_builder;

typedef struct tp_graph_node {
  size_t struct_size; /* sizeof(tp_graph_node): fields are only ever appended */
  const char* op;
  const char* const* inputs; /* an empty name skips an optional input */
  size_t num_inputs;
  const char* const* outputs; /* a name for each of the op's outputs */
  size_t num_outputs;
  const tp_argument* arguments; /* those left out take their defaults */
  size_t num_arguments;
  const char* const* input_names; /* null, or the op's name for each of the inputs, as in tp_call */
} tp_graph_node;

TADPOLE_API tp_error* tp_graph_builder_create(tp_graph_builder** builder);
TADPOLE_API void tp_graph_builder_free(tp_graph_builder* builder);

TADPOLE_API tp_error* tp_graph_add_input(tp_graph_builder* builder, const tp_graph_input* input);
TADPOLE_API tp_error* tp_graph_add_constant(tp_graph_builder* builder, const char* name,
                                            const DLTensor* value);
TADPOLE_API tp_error* tp_graph_add_node(tp_graph_builder* builder, const tp_graph_node* node);
TADPOLE_API tp_error* tp_graph_add_output(tp_graph_builder* builder, const char* name);

/* The builder stays usable, and the graph does not depend on it. */
TADPOLE_API tp_error* tp_graph_build(const tp_graph_builder* builder, tp_graph** graph);

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
