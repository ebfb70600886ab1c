// The kinds of finding, from the file that the alert rules are made of.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import YAML from 'yaml';

const source = readFileSync(join(import.meta.dirname, '../../alerts/source/findings.yaml'), 'utf8');

export const KINDS: string[] = Object.keys(YAML.parse(source));
