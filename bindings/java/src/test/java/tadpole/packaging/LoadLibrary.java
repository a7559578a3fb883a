package tadpole.packaging;

/** A program that loads the native library that its argument names. */
final class LoadLibrary {
  private LoadLibrary() {}

  public static void main(String[] arguments) {
    System.load(arguments[0]);
  }
}
