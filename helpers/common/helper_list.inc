// Every helper that each back end implements. From this list come the declarations in namespaces cpu and
// cuda, the CUDA back end's table, and the functions in namespace helpers that choose between the two.
//
// A helper's arrays are on one device, which is current, except that a scalar such as a fill value is on the
// CPU. It takes all its scratch before its first write. PackedMask is each back end's own type.

// Element by element. The inputs broadcast to `out`; each is disjoint from it, or the same elements.

/// Converts as the cast op does. It cannot fail for want of memory.
TADPOLE_HELPER(copy, void(const NDArray& from, const NDArray& to))

/// Sets every element to the low bytes of `bits`.
TADPOLE_HELPER(fill, void(uint64_t bits, const NDArray& out))

/// Compares in the type that x and y promote to, or exactly if they have none. `out` is bool.
TADPOLE_HELPER(compare, void(Comparison comparison, const NDArray& x, const NDArray& y, const NDArray& out))

/// Computes in the type of `out`. If that is bool, x and y are masks.
TADPOLE_HELPER(arithmetic, void(Arithmetic operation, const NDArray& x, const NDArray& y, const NDArray& out))

/// Computes in the type of `out`, to which x converts.
TADPOLE_HELPER(unary, void(Unary function, const NDArray& x, const NDArray& out))

/// x is a mask, and `out` is bool.
TADPOLE_HELPER(boolean_not, void(const NDArray& x, const NDArray& out))

/// Writes the scalar `mark` where x and y tie in top_k's order, and 0 elsewhere. All have one type, and `out`
/// is not empty.
TADPOLE_HELPER(mark_ties, void(const NDArray& x, const NDArray& y, const NDArray& mark, const NDArray& out))

// By mask. A mask may have any type, and its non-zero elements are its hits.

/// The inputs broadcast to `out`, and x and y convert to its type.
TADPOLE_HELPER(where, void(const NDArray& cond, const NDArray& x, const NDArray& y, const NDArray& out))

/// x, y and out have one shape. cond has that shape, or one element, or one for each position of `axis`.
TADPOLE_HELPER(select,
               void(const NDArray& cond, const NDArray& x, const NDArray& y, int axis, const NDArray& out))

/// Reads the mask once, so that a later change to it cannot overrun an output that was sized by its count.
TADPOLE_HELPER(pack_mask, PackedMask(const NDArray& mask))

/// On a GPU this waits for the stream, which no other use of a packed mask does.
TADPOLE_HELPER(count_hits, int64_t(const PackedMask& mask))

/// Writes the coordinates in `shape` of the hits to the rows of `out`, and `fill` to any rows left over.
TADPOLE_HELPER(nonzero, void(const PackedMask& mask, const Shape& shape, int64_t fill, const NDArray& out))

/// The mask covers axes [first, last) of x, which become axis `first` of `out`.
TADPOLE_HELPER(boolean_mask,
               void(const NDArray& x, const PackedMask& mask, int first, int last, const NDArray& out))

// By packed mask. The last axis of `words` holds bits, as in MaskOperand, and enough of them.

/// `out` is uint8, with the last axis of `mask` packed and its spare bits 0.
TADPOLE_HELPER(pack_bits, void(const NDArray& mask, const NDArray& out))

/// `out` is bool, with the leading axes of `words`.
TADPOLE_HELPER(unpack_bits, void(const NDArray& words, int64_t bit_offset, const NDArray& out))

/// As where. `words` has the leading axes of `out`.
TADPOLE_HELPER(where_bits, void(const NDArray& words, int64_t bit_offset, const NDArray& x, const NDArray& y,
                                const NDArray& out))

/// As pack_mask, of `length` bits from each row of `words`.
TADPOLE_HELPER(repack_mask, PackedMask(const NDArray& words, int64_t bit_offset, int64_t length))

// By index. These check the indices, unless `fill` or `skip_outside` says what becomes of one outside 0 to
// n - 1. The low bytes of `fill` are an element. A scatter's `out` is disjoint from its inputs or the same
// elements as x.

TADPOLE_HELPER(gather, void(const NDArray& x, const NDArray& indices, int axis, std::optional<uint64_t> fill,
                            const NDArray& out, OnFailure on_failure))
TADPOLE_HELPER(gather_elements, void(const NDArray& x, const NDArray& indices, int axis,
                                     std::optional<uint64_t> fill, const NDArray& out, OnFailure on_failure))
TADPOLE_HELPER(gather_nd, void(const NDArray& x, const NDArray& indices, int batch_dims,
                               std::optional<uint64_t> fill, const NDArray& out, OnFailure on_failure))
TADPOLE_HELPER(scatter,
               void(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                    Reduction reduction, bool skip_outside, const NDArray& out, OnFailure on_failure))
TADPOLE_HELPER(scatter_elements,
               void(const NDArray& x, const NDArray& indices, const NDArray& updates, int axis,
                    Reduction reduction, bool skip_outside, const NDArray& out, OnFailure on_failure))
TADPOLE_HELPER(scatter_nd,
               void(const NDArray& x, const NDArray& indices, const NDArray& updates, Reduction reduction,
                    bool skip_outside, const NDArray& out, OnFailure on_failure))

/// `out` is in C order, and `axis` is its depth; `indices` has one element for each position of its other
/// axes. `on` and `off` are scalars of its type. `other_traffic` is what else the call has put through the
/// cache.
TADPOLE_HELPER(onehot, void(const NDArray& indices, int axis, const NDArray& on, const NDArray& off,
                            bool wrap_negative, const NDArray& out, int64_t other_traffic))

// Windows

/// Puts x in `out` from position `before` on, and fills the rest. `value` is a scalar of their type. Only
/// constant padding may extend an empty x. It cannot fail for want of memory.
TADPOLE_HELPER(pad, void(const NDArray& x, const Shape& before, Padding padding, const NDArray& value,
                         const NDArray& out))

// Order

/// k is the outputs' length along the axis.
TADPOLE_HELPER(top_k, void(const NDArray& x, int axis, bool sorted, bool largest, const NDArray& values,
                           const NDArray& indices))

/// Makes a masked top_k of one that ran with x's forbidden elements as LastPlace::worst: ties for last place
/// go to allowed positions, and any places left over get the filler and -1. `mask` is bytes or bits for the
/// shape of x. Nothing is empty, and it cannot fail for want of memory.
TADPOLE_HELPER(drop_forbidden, void(const NDArray& x, const MaskOperand& mask, int axis, bool sorted,
                                    bool largest, const NDArray& values, const NDArray& indices))

/// The index of the best element along an axis, which `out` keeps with length 1; or, with no axis, its
/// position in C order, in the one element of `out`.
TADPOLE_HELPER(arg_extreme, void(const NDArray& x, std::optional<int> axis, SortOrder order, bool last_tie,
                                 const NDArray& out))

/// Sorts stably along an axis. Either output may be null, and neither is empty.
TADPOLE_HELPER(sort, void(const NDArray& x, int axis, bool descending, const NDArray* values,
                          const NDArray* positions))

/// Reads x once, so that a later change to it cannot overrun an output. On a GPU this waits for the stream.
TADPOLE_HELPER(find_distinct, std::shared_ptr<const DistinctValues>(const NDArray& x))

/// `sorted` is [n], or [..., n] with the leading axes of `values`. They are compared in the type that they
/// promote to. `out` is int64, of the shape of `values`, and not empty.
TADPOLE_HELPER(searchsorted,
               void(const NDArray& sorted, const NDArray& values, bool right, const NDArray& out))

/// Gives a new int64 [count, 3] on the device of boxes[b, n, 4] and scores[b, c, n]. On a GPU this waits for
/// the stream.
TADPOLE_HELPER(non_max_suppression,
               NDArray(const NDArray& boxes, const NDArray& scores, const Suppression& settings))

// Reductions and scans. `out` is not empty, and its type says what x is combined in: halves in float32.

/// `out` has the rank of x, with length 1 on each axis that is reduced. The reduction is a sum (kAdd), a
/// mean, a minimum or a maximum, and only a sum or a mean may be of no elements.
TADPOLE_HELPER(reduce, void(Reduction reduction, const NDArray& x, const NDArray& out))

/// `out` is disjoint from x, or the same elements.
TADPOLE_HELPER(cumsum, void(const NDArray& x, int axis, bool exclusive, bool reverse, const NDArray& out))

/// x and `out` have one float type, and are disjoint or the same elements.
TADPOLE_HELPER(softmax, void(const NDArray& x, int axis, bool logarithm, const NDArray& out))

// Sampling. The logits are [..., v]. These check the settings' values, and the history's.

TADPOLE_HELPER(filter_logits,
               void(const NDArray& logits, const SamplingSettings& settings, const NDArray& out))

/// `uniform`, `tokens` and `logprobs` have the logits' leading axes.
TADPOLE_HELPER(sample, void(const NDArray& logits, const NDArray& uniform, const SamplingSettings& settings,
                            const NDArray& tokens, const NDArray& logprobs))

/// `out` is disjoint from the inputs, or the same elements as the logits.
TADPOLE_HELPER(penalize, void(const NDArray& logits, const NDArray& history, const Penalties& penalties,
                              const NDArray& out))

// Products

/// out[..., m, n] = a[..., m, k] times b[..., k, n]. All three have the same leading axes, any strides and
/// float types, of which that of `out` is the widest. `out` is not empty.
TADPOLE_HELPER(batched_matmul, void(const NDArray& a, const NDArray& b, const NDArray& out, bool allow_tf32))

/// Fills scores[q, k] and indices[q, k] with each query's best inner products, and -inf and -1 where too few
/// items are allowed. `mask` is [q, n], with a zero stride if the queries share it, or null.
TADPOLE_HELPER(matmul_top_k, void(const NDArray& queries, const NDArray& items, const NDArray* mask,
                                  const NDArray& scores, const NDArray& indices, bool allow_tf32))

/// Fills float32 scores[q, k] and int64 indices[q, k] with the best of items[n, d] for each of queries[q, d].
TADPOLE_HELPER(nearest, void(const NDArray& queries, const NDArray& items, const SearchOptions& options,
                             const NDArray& scores, const NDArray& indices))
