package dev.ingot.langchain4j;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;

/** Small files of each kind. The ids that tests expect of them are those of tokenizers 0.22.2. */
final class TokenizerFiles {
  static final String BERT =
      """
      {"truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0},
       "padding": {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"},
       "added_tokens": [%s, %s],
       "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                      "strip_accents": null, "lowercase": true},
       "pre_tokenizer": {"type": "BertPreTokenizer"},
       "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
       "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                 "max_input_chars_per_word": 6,
                 "vocab": {"<s>": 0, "[CLS]": 1, "[SEP]": 2, "cafe": 3, "ca": 4, "##s": 5, "$": 6, "猫": 7,
                           "</s>": 8, "[UNK]": 9}}}
      """
          .formatted(added(2, "[SEP]"), added(10, "c++"));

  /** It has BERT's special tokens in its vocabulary, and uses others. */
  static final String MPNET =
      BERT.replace(
          "\"BertProcessing\", \"cls\": [\"[CLS]\", 1], \"sep\": [\"[SEP]\", 2]",
          "\"RobertaProcessing\", \"cls\": [\"<s>\", 0], \"sep\": [\"</s>\", 8]");

  static final String BPE =
      """
      {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
       "model": {"type": "BPE", "merges": ["a b", "Ġ ab"],
                 "vocab": {"a": 0, "b": 1, "Ġ": 2, "ab": 3, "Ġab": 4, "ð": 5, "Ł": 6, "ĺ": 7, "Ģ": 8, "Ā": 9}}}
      """;

  static final String UNIGRAM =
      """
      {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
       "post_processor": {"type": "TemplateProcessing", "pair": [],
         "single": [{"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "</s>", "type_id": 0}}],
         "special_tokens": {"</s>": {"id": "</s>", "ids": [1], "tokens": ["</s>"]}}},
       "model": {"type": "Unigram", "unk_id": 0,
                 "vocab": [["<unk>", 0], ["</s>", 0], ["▁", -1], ["▁a", -9], ["ab", -1], ["b", -9], ["😀", -1]]}}
      """;

  private TokenizerFiles() {}

  static WordPieceTokenizer read(String json) {
    return WordPieceTokenizer.read(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)));
  }

  private static String added(int id, String content) {
    return """
        {"id": %d, "content": "%s", "special": %b, "normalized": false, "single_word": false,
         "lstrip": false, "rstrip": false}"""
        .formatted(id, content, content.startsWith("["));
  }
}
