/** Tensor selection ops. From Java 24 on, run with {@code --enable-native-access=tadpole}. */
open module tadpole {
  exports tadpole;
}
