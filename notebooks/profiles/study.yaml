# The public data, sized for 2 cores. outputs/published is a run of this profile.
source_name: SQuAD
source_train: "squad:train"
source_dev: ""
source_test: "squad:dev"
target_name: SubjQA
target_train: "subjqa:train"
target_dev: "subjqa:dev"
target_test: "subjqa:test"

training_tokens: 1000000
source_context_words: 50
target_context_words: 200
batch_size: 16
loss_questions: 64
score_questions: 400
tsne_steps: 1000
seeds: 10
mix_tokens: 300000
mix_epochs: 3

shift_sets: ["squadshifts:amazon", "squadshifts:new-wiki", "policyqa:dev"]
unanswerable_questions: 1000
further_sets: ["bipar:test", "sleepqa:test", "molweni:test", "clapnq:dev"]
checked_questions: 500
system_questions: 500
corpus_questions: 200
deep_model: google-bert/bert-base-cased
chat_model: HuggingFaceTB/SmolLM2-360M-Instruct
chat_sets: ["squad:dev", "squadshifts:amazon", "sleepqa:test"]
chat_questions: 500
label_counts: [50, 100, 200]
simulations: 500
precision: 0.9

answer_sets: ["ragtruth:qa", "ragtruth:summary", mtrag, faithbench]
verdict_sets: [nq301, triviaqa]
check_gold_scoring: true
marking_draws: 2000
batch_trials: 1000

corpus: stj
max_documents: 200
thesaurus: libreoffice-pt

base_encoder: google-bert/bert-base-multilingual-cased
pair_sets: [assin-ptpt, assin-ptbr, assin2, stsb-pt]
encoder_tokens: 200000
short_tsdae_tokens: 25000
dev_sentences: 64
indexed_sentences: 6
fast_encoders: true

collections:
  [cranfield, cisi, cacm, cf, scifact, nfcorpus, stackfaq, techqa, cosqa, pira, pira-pt, xquad, juristcu]
english_rerankers: [cross-encoder/ms-marco-MiniLM-L6-v2]
collection_documents: 2500
real_queries: 300
max_queries: 600
style_queries: 100
english_paraphraser: google/flan-t5-small
simulated_people: 20

run_sets: [trec-dl-2019, trec-dl-2020]
line_ups: 100
