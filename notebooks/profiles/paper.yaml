# The papers' models and training lengths, on all the public data. Meant for a 12 GB GPU.
extends: study
target_train: "subjqa:train-all"

reader: ""  # train both readers from base_model
overlap: 240  # windows of 384 tokens that advance by about 128
training_tokens: null
source_context_words: null
target_context_words: null
epochs: 3
source_learning_rate: 5.0e-5
target_learning_rate: 5.0e-5
loss_questions: 500
score_questions: null
shift_questions: null
unanswerable_questions: null
checked_questions: null
deep_tokens: null
deep_questions: null

base_encoder: neuralmind/bert-large-portuguese-cased
encoder_tokens: null
test_pairs: null
indexed_sentences: null
fast_encoders: false
max_rulings: null
collection_documents: null
real_queries: null
max_queries: 1500
max_documents: null
untuned_encoder: neuralmind/bert-large-portuguese-cased
paraphraser: ""  # the bundled ones are of other sentences: name an endpoint with -p
encoders: [sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2]
optional_encoders:
  - rufimelo/Legal-BERTimbau-large-TSDAE-sts
  - rufimelo/Legal-BERTimbau-large-v2-sts
  - rufimelo/Legal-BERTimbau-sts-base-ma-v3
  - rufimelo/Legal-BERTimbau-sts-large-v2
  - rufimelo/Legal-BERTimbau-sts-large
  - rufimelo/Legal-BERTimbau-large-TSDAE-sts-v2
  - rufimelo/Legal-BERTimbau-large-TSDAE-sts-v3
  - rufimelo/Legal-BERTimbau-large-TSDAE-sts-v4
