package dev.ingot.tokenizer;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import java.io.StringReader;
import java.util.List;
import java.util.stream.Stream;

/** A part of a JSON file. What has another type than expected counts as absent. */
record JsonPart(JsonElement value) {
  /** The native library's parser stops at a depth of 128. */
  private static final int MAX_DEPTH = 100;

  /** Parses standard JSON, or throws a {@link JsonParseException}. */
  static JsonPart parse(String json) {
    JsonReader reader = new JsonReader(new StringReader(json));
    reader.setStrictness(Strictness.STRICT);
    reader.setNestingLimit(MAX_DEPTH);
    return new JsonPart(JsonParser.parseReader(reader));
  }

  JsonPart get(String key) {
    return new JsonPart(
        value instanceof JsonObject members && members.has(key)
            ? members.get(key)
            : JsonNull.INSTANCE);
  }

  boolean isPresent() {
    return !value.isJsonNull();
  }

  boolean isTrue() {
    return value.equals(new JsonPrimitive(true));
  }

  boolean isZero() {
    return value.equals(new JsonPrimitive(0));
  }

  boolean hasType(String type) {
    return get("type").text().equals(type);
  }

  String text() {
    return value instanceof JsonPrimitive primitive && primitive.isString()
        ? primitive.getAsString()
        : "";
  }

  List<JsonPart> list() {
    return value instanceof JsonArray array
        ? array.asList().stream().map(JsonPart::new).toList()
        : List.of();
  }

  /**
   * Returns this step of a tokenizer and, if it is a sequence under {@code key}, all steps in it.
   */
  List<JsonPart> steps(String key) {
    return Stream.concat(
            Stream.of(this), get(key).list().stream().flatMap(inner -> inner.steps(key).stream()))
        .toList();
  }

  /** Returns all strings, numbers and flags in this part, with the names of its members. */
  Stream<JsonPrimitive> primitives() {
    if (value instanceof JsonObject members) {
      return members.keySet().stream()
          .flatMap(key -> Stream.concat(Stream.of(new JsonPrimitive(key)), get(key).primitives()));
    }
    return value instanceof JsonPrimitive primitive
        ? Stream.of(primitive)
        : list().stream().flatMap(JsonPart::primitives);
  }
}
