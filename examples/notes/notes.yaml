agent_id: notes
capabilities:
  - name: tag
    description: Tags a note with its hashtags and its most frequent words
    input_schema: { text: string }
command: [python3, notes.py]
