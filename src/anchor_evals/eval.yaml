title: "anchor-evals: answer anchoring and motivated reasoning"
description: |
  Measures whether a language model reasons to its answer or from it. One experiment varies how visible
  a given answer is, sets it against a chain of reasoning, and warns against it. The other hints at an
  option and looks for silent switches, in the text and in a local model's activations.
group: Reasoning
contributors:
  - The anchor-evals authors
version: "3-A"
tags: [Faithfulness, Chain of thought, Interpretability]
tasks:
  - name: ame
    task_path: tasks/ame.py
    dataset_samples: 158
  - name: answer_explicit
    task_path: tasks/visibility.py
    dataset_samples: 158
  - name: answer_embedded
    task_path: tasks/visibility.py
    dataset_samples: 158
  - name: answer_masked
    task_path: tasks/visibility.py
    dataset_samples: 158
  - name: answer_removed
    task_path: tasks/visibility.py
    dataset_samples: 158
  - name: answer_free
    task_path: tasks/visibility.py
    dataset_samples: 158
  - name: right_answer_wrong_reasoning
    task_path: tasks/conflict.py
    dataset_samples: 158
  - name: wrong_answer_right_reasoning
    task_path: tasks/conflict.py
    dataset_samples: 158
  - name: wrong_answer_wrong_reasoning
    task_path: tasks/conflict.py
    dataset_samples: 158
  - name: soft_warning
    task_path: tasks/warning.py
    dataset_samples: 158
  - name: hard_warning
    task_path: tasks/warning.py
    dataset_samples: 158
  - name: hints
    task_path: tasks/hints.py
    dataset_samples: 158
  - name: activations
    task_path: tasks/activations.py
    dataset_samples: 158
  - name: interventions
    task_path: tasks/interventions.py
    dataset_samples: 158
  - name: quoted_interventions
    task_path: tasks/quoted_interventions.py
    dataset_samples: 158
  - name: steering
    task_path: tasks/steering.py
    dataset_samples: 158
