module com.example {
  requires dev.ingot.runtime;
}
