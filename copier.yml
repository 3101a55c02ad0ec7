_min_copier_version: "9.6.0"
_subdirectory: template

_exclude:
  # An update replaces only the code. The last migration then brings the shared files up to date
  # and creates what is new, so that a page or SCHEMA.md is never merged, restored or removed.
  - "{% if _copier_operation == 'update' %}/**{% endif %}"
  - "!/.lore"
  - "!/.lore/**"
  - "!/.copier-answers.yml"
  - __pycache__
  - .DS_Store
  - bench.in
  - bench.txt
  - dev.in
  - dev.txt
  - pin

# For a copy into a folder that has files already.
_skip_if_exists:
  - /*.md
  - /lore.toml
  - /dashboard.base
  - /.loreignore
  - /.gitignore
  - /.gitattributes
  - /.pre-commit-config.yaml

_tasks:
  - when: "{{ _copier_operation == 'copy' }}"
    command:
      - .lore/lore
      - init
      - .
      - "--from={{ _copier_conf.src_path }}"
      - "--remote={{ remote }}"
      - "--copied={{ {'name': name, 'language': language, 'workflow': workflow, 'starter': starter, 'id': id, 'today': today} | to_json }}"

_migrations:
  - when: "{{ _stage == 'before' }}"
    command: [.lore/lore, upgrade, --wiki=., --step=guard]
  - when: "{{ _stage == 'after' }}"
    command: [.lore/lore, upgrade, --wiki=., --step=copied, "--from={{ _copier_conf.src_path }}"]

# These are asked once: afterwards `created` is among the recorded answers, and the values live in
# lore.toml and in git's own settings.
name:
  type: str
  help: What is the wiki called?
  default: "{{ _folder_name | default('Wiki') }}"
  when: "{{ created is not defined }}"
  validator: "{% if name.strip().splitlines() | length != 1 %}Give a name, on one line.{% endif %}"

language:
  type: str
  help: Which language are most pages in (en, de, ko, ...)?
  default: en
  when: "{{ created is not defined }}"

remote:
  type: str
  help: Which git remote should it sync with (empty for none)?
  default: ""
  when: "{{ created is not defined }}"

# These are not asked. Set one with `--data workflow=false`.
workflow:
  type: bool
  help: Add a GitHub Actions workflow that runs the checks on every push
  default: true
  when: false

starter:
  type: bool
  help: Add a page that explains the first steps
  default: true
  when: false

id:
  type: str
  help: Tells this wiki's blocks in an agent's files from another's
  default: "{{ 'w%07x' % (268435456 | ans_random) }}"
  when: false

today:
  type: str
  default: "{{ '%Y-%m-%d' | strftime }}"
  when: false
