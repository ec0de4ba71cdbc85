# A member of the team "audit". It has no leader: the runtime follows its plan.
team:
  name: links
  members: [link-finder, link-checker, link-reviewer]
  stop_conditions: { budget: 5m, max_rework: 2 }
  plan:
    - name: find
      agent: link-finder
      deliverables: [links]
    - name: check
      agent: link-checker
      input_from: { folder: input.folder, links: find.links }
      acceptance:
        schema: { checked: integer, broken: array }
      reviewer: link-reviewer
  result_from: check
