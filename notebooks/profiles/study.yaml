# The public data, sized for 2 cores. outputs/published is a run of this profile.
source_name: SQuAD
source_train: "squad:train"
source_dev: ""
source_test: "squad:dev"
target_name: SubjQA
target_train: "subjqa:train"
target_dev: "subjqa:dev"
target_test: "subjqa:test"

training_tokens: 160000
loss_questions: 40
score_questions: 400
tsne_steps: 1000
seeds: 5

corpus: stj
max_documents: 200
thesaurus: libreoffice-pt
