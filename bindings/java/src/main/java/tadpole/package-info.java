/**
 * Fast, exact tensor selection ops. A {@link tadpole.Tensor} is memory outside the heap, class {@code Ops}
 * has a method for each op, a {@link tadpole.Scope} frees many tensors at once, and a {@link tadpole.Graph}
 * runs many ops with one call.
 *
 * <p>A bad value throws {@link tadpole.TadpoleException}, a null {@link java.lang.NullPointerException}, and
 * a closed object {@link java.lang.IllegalStateException}. A failed call changes nothing.
 */
package tadpole;
