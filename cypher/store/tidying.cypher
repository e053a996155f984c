// name: sources
MATCH (statement:LabelStatement)
RETURN DISTINCT statement.source AS source

// name: values
MATCH (statement:LabelStatement)
UNWIND statement[$kind] AS value
RETURN DISTINCT value

// name: stating
MATCH (statement:LabelStatement)
WHERE any(value IN statement[$kind] WHERE value IN $values)
MATCH (s:Song)-[:HAS_STATEMENT]->(statement)
RETURN collect([s.id, statement.source, statement[$kind]]) AS found

// name: given_only_by
// To accept a guess is not to choose its spelling.
MATCH (t:Tag {origin: 'label'})
WHERE NOT EXISTS { (t)<-[r:HAS_TAG]-() WHERE NOT coalesce(r.source, 'owner') IN $sources + 'accepted' }
  AND EXISTS {
    (t)<-[:HAS_TAG|REJECTED_TAG]-()-[:HAS_STATEMENT]->(statement)
    WHERE statement.source IN $sources AND t.name IN statement[$kind]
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
