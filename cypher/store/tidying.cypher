// name: sources
MATCH (said:LabelStatement)
RETURN DISTINCT said.source AS source

// name: values
MATCH (said:LabelStatement)
UNWIND said[$kind] AS value
RETURN DISTINCT value

// name: stating
MATCH (said:LabelStatement)
WHERE any(value IN said[$kind] WHERE value IN $values)
MATCH (s:Song)-[:HAS_STATEMENT]->(said)
RETURN collect([s.id, said.source, said[$kind]]) AS found

// name: given_only_by
// To accept a guess is not to choose its spelling.
MATCH (t:Tag {origin: 'label'})
WHERE NOT EXISTS { (t)<-[r:HAS_TAG]-() WHERE NOT coalesce(r.source, 'owner') IN $sources + 'accepted' }
  AND EXISTS {
    (t)<-[:HAS_TAG|REJECTED_TAG]-()-[:HAS_STATEMENT]->(said)
    WHERE said.source IN $sources AND t.name IN said[$kind]
  }
RETURN t.name AS name

// name: refusals
MATCH (refusal:TidyRefusal)
RETURN refusal.key AS key

// name: refuse
UNWIND $keys AS key
MERGE (:TidyRefusal {key: key})

// name: forget_refusals
MATCH (refusal:TidyRefusal)
WHERE refusal.key IN $keys
DELETE refusal
