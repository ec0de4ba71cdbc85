import { Controller, UseFilters } from '@nestjs/common';
import { MessagePattern } from '@nestjs/microservices';
import { subjects, type In, type Out } from '#contracts';
import { OutageFilter } from '../outage.filter.js';
import { Tokens } from './tokens.js';

@Controller()
@UseFilters(OutageFilter)
export class TokensController {
  constructor(private readonly tokens: Tokens) {}

  @MessagePattern(subjects.state('putToken'))
  async put(request: In<'putToken'>): Out<'putToken'> {
    await this.tokens.put(request);
    return null;
  }

  @MessagePattern(subjects.state('token'))
  token(request: In<'token'>): Out<'token'> {
    return this.tokens.find(request);
  }
}
