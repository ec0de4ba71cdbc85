# Who answers for the result, who may be given work, and when to stop and ask a person.
team:
  name: newsroom
  leader: editor
  members: [writer]
  stop_conditions: { budget: 10m, max_tasks: 100, max_rework: 2 }
